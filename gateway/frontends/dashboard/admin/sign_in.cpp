// From an address to its provider's sign-in. The visitor names a provider, never a URL.
#include "web/pages/admin/sign_in.hpp"

#include "connectors/net/url.hpp"
#include "gateway/features/accounts/options.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/settings.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

web::ProviderView view_of(const Visit& visit, std::string_view id, bool by_imap) {
  const auto& provider = require_provider(visit.gateway.settings.providers, id);
  if (!provider.oauth) throw invalid(cat(provider.name, " has no sign-in. It takes a password."));
  const auto host = [](const std::string& url) { return net::Url::parse(url, "").value().host; };
  const bool is_microsoft = !provider.graph.empty();
  return {provider.id,
          provider.name,
          provider.oauth->console_url,
          is_microsoft && !by_imap ? host(provider.graph)
                                   : cat(host(provider.imap), " and ", host(provider.smtp)),
          provider.oauth->needs_secret,
          is_microsoft,
          !provider.password_help.empty()};
}

// The first part of its domain, as in "gmail".
std::string name_for(const std::string& address) {
  return std::string(split(Address::parse(address).value().domain(), '.').front());
}

web::Response ask_for_password(const Visit& visit, const std::string& address,
                               const json::object& found) {
  web::Form values{{"address", address}, {"name", name_for(address)}, {"history", "all"}};
  for (const auto* key : {"imap", "smtp", "caldav", "login"}) values[key] = text_at(found, key);
  const auto title = text_at(found, "title");
  return web::account_page(frame_for(visit), {values},
                           {.found = title.empty() ? "Found by " + text_at(found, "source")
                                                   : "These are the servers of " + title,
                            .help = text_at(found, "password_help")});
}

web::Response show_address(const Visit& visit) { return web::address_page(frame_for(visit), {}); }

web::Response find(const Visit& visit) {
  return attempt(
      visit,
      [&] {
        const auto address = required(visit, "address", "the account's mail address");
        const auto found =
            call_blaming(visit, "account.find", {{"address", address}}, {{"", "address"}});
        if (!found.contains("console_url")) return ask_for_password(visit, address, found);
        return web::client_page(
            frame_for(visit),
            {{{"address", address}, {"name", name_for(address)}, {"calendar", "on"}}},
            view_of(visit, text_at(found, "provider"), false), "");
      },
      [&](const web::FormState& state) { return web::address_page(frame_for(visit), state); });
}

web::Response use_password(const Visit& visit) {
  const auto address = asked(visit, "address");
  return ask_for_password(visit, address, call(visit, "account.find", {{"address", address}}));
}

web::Response to_status(const Visit& visit, const json::object& sign_in) {
  return web::redirect(
      cat(visit.base, "/settings/accounts/signing-in?id=", text_at(sign_in, "id")));
}

web::Response begin(const Visit& visit, json::object args) {
  for (const auto* key : {"client_id", "client_secret", "tenant"}) args[key] = typed(visit, key);
  args["device_code"] = !visit.field("device_code").empty();
  const auto begun = call_blaming(visit, "account.sign_in", std::move(args),
                                  {{"client secret", "client_secret"},
                                   {"client id", "client_id"},
                                   {"no tenant", "tenant"},
                                   {"--address", "address"}});
  return to_status(visit, begun);
}

web::Response begin_new(const Visit& visit) {
  const bool by_imap = !visit.field("by_imap").empty();
  const auto provider = view_of(visit, visit.field("provider"), by_imap);
  return attempt(
      visit,
      [&] {
        json::object args{{"provider", provider.id},
                          {"address", required(visit, "address", "the account's mail address")},
                          {"name", new_name(visit, "an account")},
                          {"no_calendar", visit.field("calendar").empty()}};
        if (by_imap) args["via"] = "imap";
        return begin(visit, std::move(args));
      },
      [&](const web::FormState& state) {
        return web::client_page(frame_for(visit), state, provider, "");
      });
}

web::Response draw_again(const Visit& visit, const web::FormState& state) {
  const auto account =
      visit.gateway.mailboxes.by_name(visit.user.id, asked(visit, "name"))->account;
  return web::client_page(frame_for(visit), state,
                          view_of(visit, account.provider, account.graph.empty()), account.name);
}

web::Response show_again(const Visit& visit) { return draw_again(visit, {}); }

web::Response begin_again(const Visit& visit) {
  return attempt(
      visit,
      [&] {
        return begin(visit, {{"name", asked(visit, "name")}});
      },
      [&](const web::FormState& state) { return draw_again(visit, state); });
}

json::object status_of(const Visit& visit) {
  return call(visit, "account.follow_sign_in", {{"id", asked(visit, "id")}});
}

// Empty once it is over.
std::string words_for(const json::object& status) {
  const auto state = text_at(status, "state");
  if (state == "waiting") return "Waiting for you to sign in, in another tab.";
  return state == "checking" ? "Trying the account…" : "";
}

web::Response draw_status(const Visit& visit, const web::FormState& state) {
  const auto status = status_of(visit);
  if (text_at(status, "state") == "done") return done(visit, "settings", "signed-in");
  return web::signing_in_page(
      frame_for(visit), state,
      {text_at(status, "id"), text_at(status, "title"), text_at(status, "url"),
       text_at(status, "user_code"), words_for(status), text_at(status, "problem")});
}

web::Response show_status(const Visit& visit) { return draw_status(visit, {}); }

web::Response paste(const Visit& visit) {
  return attempt(
      visit,
      [&] {
        const auto status =
            call_blaming(visit, "account.follow_sign_in",
                         {{"id", asked(visit, "id")}, {"redirect", typed(visit, "redirect")}},
                         {{"not the address", "redirect"}});
        return to_status(visit, status);
      },
      [&](const web::FormState& state) { return draw_status(visit, state); });
}

web::Response progress(const Visit& visit) {
  const auto words = words_for(status_of(visit));
  return web::plain_text(words.empty() ? "" : "0\n0\n" + words);
}

}  // namespace

std::vector<Route> sign_in_routes() {
  return {{"settings/accounts/find", show_address, find},
          {"settings/accounts/password", nullptr, use_password},
          {"settings/accounts/sign-in", nullptr, begin_new},
          {"settings/account/sign-in", show_again, begin_again},
          {"settings/accounts/signing-in", show_status, paste},
          {"settings/accounts/signing-in/progress", progress}};
}

}  // namespace postern::admin
