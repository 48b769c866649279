// The pages about HTTP services and model vendors.
#include "web/pages/admin/settings.hpp"

namespace postern::web {
namespace {

struct Wording {
  std::string_view place, title, lead, detail, add, nothing, advice;
};

constexpr Wording kServices{
    "settings/services",
    "Services",
    "Web APIs that agents can call through Postern, which adds the secret.",
    "Header",
    "Add a service",
    "No service yet",
    "Add one with its secret, then grant a token the paths that it may call."};

constexpr Wording kModels{
    "settings/models",
    "Models",
    "Model vendors that agents can reach through Postern, which adds the key.",
    "API",
    "Add a model",
    "No model yet",
    "Sandboxed agents and automations have no network of their own, so they need one."};

Response list(const Frame& frame, const Wording& words, const std::vector<EndpointView>& items) {
  const Html add = link_button(below(frame, words.place) / "new", words.add, true);
  Table table(words.title, {"Name", "Address", words.detail, ""});
  for (const auto& item : items) {
    table.row(
        {with_note(isolated(item.name), item.has_secret ? "" : "With no secret"),
         isolated(item.url), isolated(item.detail),
         together({&words == &kModels
                       ? link_button(named(frame, "settings/models/key", item.name), "New key")
                       : Html(),
                   link_button(named(frame, cat(words.place, "/remove"), item.name), "Remove")})});
  }
  return admin_page(frame,
                    {words.place, std::string(words.title), std::string(words.lead),
                     table.empty() ? Html() : add},
                    table.empty() ? nothing_yet(words.nothing, words.advice, add) : table.draw());
}

Response entry_form(const Frame& frame, const Wording& words, const FormState& state,
                    const Fields& fields, const Html& controls) {
  const auto back = below(frame, words.place);
  return admin_page(
      frame,
      {.place = words.place,
       .title = std::string(words.add),
       .lead = "The secret is stored sealed, goes only to this address, and is never shown again.",
       .status = state.status()},
      fields.form(frame, back / "new",
                  together({fields.input({"name", "Name", "Grants use it."}), controls,
                            certificate_field(fields), local_code_field(frame, fields),
                            submit("Add", link_button(back, "Cancel"))})));
}

}  // namespace

Response services_page(const Frame& frame, const std::vector<EndpointView>& services) {
  return list(frame, kServices, services);
}

Response models_page(const Frame& frame, const std::vector<EndpointView>& models) {
  return list(frame, kModels, models);
}

Response new_service_page(const Frame& frame, const FormState& state) {
  const Fields fields(state);
  return entry_form(
      frame, kServices, state, fields,
      together({fields.input(
                    {.name = "url", .label = "Base URL", .placeholder = "https://api.example.org"}),
                side_by_side(fields.input({"header", "Header"}),
                             fields.input({"secret", "Secret",
                                           "The header's whole value, with any “Bearer ”.",
                                           "password", "", "new-password"}))}));
}

Response new_model_page(const Frame& frame, const FormState& state) {
  const Fields fields(state);
  return entry_form(
      frame, kModels, state, fields,
      together({fields.select({"api", "API"},
                              {{"anthropic", "Anthropic"}, {"openai", "OpenAI, or one like it"}}),
                fields.input({"url", "Base URL",
                              "Such as https://api.anthropic.com or https://api.openai.com/v1."}),
                fields.input({"secret", "Key", "", "password", "", "new-password"})}));
}

Response model_key_page(const Frame& frame, const FormState& state, const EndpointView& vendor) {
  const Fields fields(state);
  return admin_page(
      frame,
      {.place = kModels.place,
       .title = "A new key for " + vendor.name,
       .lead = cat("It goes only to ", vendor.url, "."),
       .status = state.status()},
      fields.form(frame, named(frame, "settings/models/key", vendor.name),
                  together({fields.input({"secret", "Key", "", "password", "", "new-password"}),
                            submit("Save", link_button(below(frame, kModels.place), "Cancel"))})));
}

}  // namespace postern::web
