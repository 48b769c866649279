// The visitor's HTTP services and model vendors. Their commands refuse private addresses to a
// caller that is remote.
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/settings.hpp"

namespace postern::admin {
namespace {

struct Kind {
  std::string_view noun;    // Also the first word of its commands.
  std::string_view detail;  // The one field in which the two differ,
  std::string_view usual;   // and what it holds at first.
  web::Response (*list)(const web::Frame&, const std::vector<web::EndpointView>&);
  web::Response (*form)(const web::Frame&, const web::FormState&);

  std::string place() const { return cat("settings/", noun, 's'); }
};

constexpr Kind kService{"service", "header", "Authorization", web::services_page,
                        web::new_service_page};
constexpr Kind kModel{"model", "api", "anthropic", web::models_page, web::new_model_page};

template <const Kind& kKind>
web::Response show_all(const Visit& visit) {
  std::vector<web::EndpointView> views;
  for (const auto& item : items(visit, cat(kKind.noun, ".list"))) {
    views.push_back({text_at(item, "name"), text_at(item, "url"), text_at(item, kKind.detail),
                     flag_at(item, "has_secret")});
  }
  return kKind.list(frame_for(visit), views);
}

template <const Kind& kKind>
web::Response show_new(const Visit& visit) {
  web::FormState state;
  state.values.emplace(kKind.detail, kKind.usual);
  return kKind.form(frame_for(visit), state);
}

template <const Kind& kKind>
web::Response add(const Visit& visit) {
  return attempt(
      visit,
      [&] {
        call_blaming(visit, cat(kKind.noun, ".add"),
                     {{"name", new_name(visit, cat("a ", kKind.noun))},
                      {"url", required(visit, "url", "the base URL")},
                      {kKind.detail, typed(visit, kKind.detail)},
                      {"secret", visit.field("secret")},
                      {"ca_pem", typed(visit, "ca_pem")}},
                     {{"The name", "name"},
                      {"cannot carry", kKind.detail},
                      {"The secret must", "secret"},
                      {"", "url"}});
        return done(visit, kKind.place(), "added");
      },
      [&](const web::FormState& state) { return kKind.form(frame_for(visit), state); });
}

template <const Kind& kKind>
web::Response ask_to_remove(const Visit& visit) {
  const auto name = text_at(item_asked(visit, cat(kKind.noun, ".list"), "name"), "name");
  return confirm(visit, kKind.place(), cat("Remove the ", kKind.noun, ' ', name, "?"),
                 "Postern forgets its secret, and no agent can reach it any more.", "Remove");
}

template <const Kind& kKind>
web::Response remove(const Visit& visit) {
  call(visit, cat(kKind.noun, ".remove"), {{"name", asked(visit, "name")}});
  return done(visit, kKind.place(), "removed");
}

}  // namespace

std::vector<Route> service_routes() {
  return {{"settings/services", show_all<kService>},
          {"settings/services/new", show_new<kService>, add<kService>},
          {"settings/services/remove", ask_to_remove<kService>, remove<kService>},
          {"settings/models", show_all<kModel>},
          {"settings/models/new", show_new<kModel>, add<kModel>},
          {"settings/models/remove", ask_to_remove<kModel>, remove<kModel>}};
}

}  // namespace postern::admin
