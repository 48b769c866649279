#include "web/pages/admin/sign_in.hpp"

#include "policy/values/text.hpp"

namespace postern::web {
namespace {

Html cancel(const Frame& frame) { return link_button(below(frame, "settings"), "Cancel"); }

Html client_fields(const Fields& fields, const ProviderView& provider, bool stored) {
  const std::string_view keeps = stored ? "Empty keeps the one from before." : "";
  const auto id = fields.input({"client_id", "Client id", keeps});
  const auto second =
      provider.needs_secret
          ? fields.input({"client_secret", "Client secret", keeps, "password"})
          : fields.input({"tenant", "Tenant id", "Only for an app that serves one organisation."});
  return fieldset(
      "Your OAuth client",
      together(
          {html(R"(<p>You register it once, at <a href="{}" target="_blank" rel="noreferrer">{}</a>,
as an app for the desktop. The manual's page for {} has the steps.</p>)",
                OutsideUrl{provider.console_url}, provider.console_url, provider.name),
           provider.is_microsoft
               ? html(
                     R"(<p>A personal account first needs a directory, which comes with <a href="{}" target="_blank"
rel="noreferrer">a free Azure account</a>. At work, an administrator may have to consent to the app.</p>)",
                     OutsideUrl{"https://azure.microsoft.com/free/"})
               : html(
                     R"(<p>Google shows only the calendars that are ticked at <a href="{}" target="_blank" rel="noreferrer">its sync settings</a>.</p>)",
                     OutsideUrl{"https://calendar.google.com/calendar/syncselect"}),
           side_by_side(id, second)}));
}

Html choices(const Fields& fields, const ProviderView& provider, bool stored) {
  Html controls;
  if (!stored) controls += fields.checkbox({"calendar", "Add my calendars too"});
  if (provider.is_microsoft) {
    controls += fields.checkbox(
        {"device_code", "Sign in with a code", "Handy when Postern runs on another machine."});
  }
  if (provider.is_microsoft && !stored) {
    controls += fields.checkbox({"by_imap", "Use IMAP and SMTP instead of Microsoft Graph",
                                 "Mail alone, and your organisation must allow SMTP."});
  }
  return controls.empty() ? controls : fieldset("Options", controls);
}

}  // namespace

Response address_page(const Frame& frame, const FormState& state) {
  const Fields fields(state);
  return admin_page(
      frame,
      {.place = "settings",
       .title = "Add an account",
       .lead = "Postern looks up the servers of your address, and shows them before it logs in.",
       .status = state.status()},
      fields.form(
          frame, below(frame, "settings/accounts/find"),
          together(
              {fields.input({.name = "address", .label = "Mail address", .autocomplete = "email"}),
               submit("Continue", link_button(below(frame, "settings/accounts/new"),
                                              "Enter the servers myself"))})));
}

Response client_page(const Frame& frame, const FormState& state, const ProviderView& provider,
                     std::string_view account) {
  const Fields fields(state);
  const bool stored = !account.empty();
  Html controls;
  if (!stored) {
    controls += hidden_field("provider", provider.id);
    controls += side_by_side(fields.input({"address", "Mail address"}),
                             fields.input({"name", "Name", "A short one, such as work."}));
  }
  controls += together({client_fields(fields, provider, stored), choices(fields, provider, stored),
                        submit("Continue", cancel(frame))});
  auto content = fields.form(frame,
                             stored ? named(frame, "settings/account/sign-in", account)
                                    : below(frame, "settings/accounts/sign-in"),
                             controls);
  if (const auto address = state.values.find("address");
      provider.takes_password && address != state.values.end()) {
    content +=
        part("Mail alone", "An app password needs no client, and opens no calendar.",
             post_button(
                 frame,
                 below(frame, "settings/accounts/password").with_query("address", address->second),
                 "Use an app password"));
  }
  return admin_page(
      frame,
      {.place = "settings",
       .title = "Sign in to " + provider.name,
       .lead = cat("Postern never sees your password. It will connect to ", provider.servers, '.'),
       .status = state.status()},
      content);
}

Response signing_in_page(const Frame& frame, const FormState& state, const SignInView& view) {
  const Page page{
      .place = "settings", .title = "Sign in to " + view.provider, .status = state.status()};
  if (!view.problem.empty()) {
    return admin_page(frame, page,
                      callout("danger", "Nothing was stored",
                              html("<p>{}</p><div>{}</div>", with_code(view.problem),
                                   link_button(below(frame, "settings"), "Back to the accounts"))));
  }
  const auto here = below(frame, "settings/accounts/signing-in");
  Html content = view.user_code.empty() ? Html() : snippet("Enter this code there", view.user_code);
  content += box(html(
      R"(<div><a class="button primary" href="{}" target="_blank" rel="noreferrer">Open {}</a></div>
<p data-progress="{}"><small>{}</small></p><p>{}</p>)",
      OutsideUrl{view.url}, view.provider, (here / "progress").with_query("id", view.id),
      view.words, text_link(here.with_query("id", view.id), "Look again")));
  if (view.user_code.empty()) {
    const Fields fields(state);
    content += part("If the last page does not load",
                    "That happens when Postern runs on another machine. Copy that page's address "
                    "from your browser.",
                    fields.form(frame, here.with_query("id", view.id),
                                together({fields.input({.name = "redirect",
                                                        .label = "Address of that page",
                                                        .placeholder = "http://localhost:…"}),
                                          submit("Finish", cancel(frame))})));
  }
  return admin_page(frame, page, content);
}

}  // namespace postern::web
