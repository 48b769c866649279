// From an address to its provider's sign-in. The visitor names a provider, never a URL.
#include "web/pages/admin/sign_in.hpp"
#include "connectors/net/url.hpp"
#include "gateway/core/credentials/oauth_client.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/settings.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

web::ProviderView view_of(const Visit& visit, std::string_view id, bool by_imap) {
  const auto& provider = require_provider(visit.core.settings.providers, id);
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
                               const FoundServers& servers) {
  const auto& [found, planned] = servers;
  const web::Form values{{"address", address},   {"name", name_for(address)},
                         {"history", "all"},     {"imap", planned.imap},
                         {"smtp", planned.smtp}, {"caldav", planned.caldav},
                         {"login", found.login}};
  const auto* provider = found.provider;
  return web::account_page(
      frame_for(visit), {values},
      {.found = provider != nullptr ? "These are the servers of " + provider->name
                                    : "Found by " + found.source,
       .help = provider != nullptr ? provider->password_help : ""});
}

web::Response show_address(const Visit& visit) { return web::address_page(frame_for(visit), {}); }

web::Response find(const Visit& visit) {
  const auto again = [&](const auto& state) { return web::address_page(frame_for(visit), state); };
  return attempt(visit, again, [&] {
    const auto address = required(visit, "address", "the account's mail address");
    require_new_mailbox(visit, address);
    const auto servers = visit.accounts.find_servers(visit.actor, {.address = address});
    const auto* provider = servers.found.provider;
    if (provider == nullptr || !provider->oauth) return ask_for_password(visit, address, servers);
    return web::client_page(
        frame_for(visit), {{{"address", address}, {"name", name_for(address)}, {"calendar", "on"}}},
        view_of(visit, provider->id, false), "");
  });
}

web::Response use_password(const Visit& visit) {
  const auto address = asked(visit, "address");
  return ask_for_password(visit, address,
                          visit.accounts.find_servers(visit.actor, {.address = address}));
}

web::Response to_status(const Visit& visit, const SignInStatus& sign_in) {
  return web::redirect(cat(visit.base, "/settings/accounts/signing-in?id=", sign_in.id));
}

web::Response begin(const Visit& visit, const std::string& name, const AccountChanges& changes) {
  const SignInRequest request{
      {typed(visit, "client_id"), typed(visit, "client_secret"), typed(visit, "tenant")},
      !visit.field("device_code").empty()};
  return to_status(visit, visit.accounts.sign_in(visit.actor, name, changes, request));
}

web::Response begin_new(const Visit& visit) {
  const bool by_imap = !visit.field("by_imap").empty();
  const auto provider = view_of(visit, visit.field("provider"), by_imap);
  const auto again = [&](const auto& state) {
    return web::client_page(frame_for(visit), state, provider, "");
  };
  return attempt(visit, again, [&] {
    AccountChanges changes{.address = required(visit, "address", "the account's mail address"),
                           .provider = provider.id,
                           .no_calendar = visit.field("calendar").empty()};
    if (by_imap) changes.via = "imap";
    require_new_mailbox(visit, typed(visit, "address"));
    return begin(visit, typed_name(visit), changes);
  });
}

web::Response draw_again(const Visit& visit, const web::FormState& state) {
  const auto account = visit.accounts.find(visit.actor, asked(visit, "name")).account;
  return web::client_page(frame_for(visit), state,
                          view_of(visit, account.provider, account.api() != MailApi::graph),
                          account.name);
}

web::Response show_again(const Visit& visit) { return draw_again(visit, {}); }

web::Response begin_again(const Visit& visit) {
  const auto again = [&](const auto& state) { return draw_again(visit, state); };
  return attempt(visit, again, [&] { return begin(visit, asked(visit, "name"), {}); });
}

SignInStatus status_of(const Visit& visit) {
  return visit.accounts.follow_sign_in(visit.actor, asked(visit, "id"));
}

// Empty once it is over.
std::string words_for(const SignInStatus& status) {
  if (status.state == SignInStatus::waiting) return "Waiting for you to sign in, in another tab.";
  return status.state == SignInStatus::checking ? "Trying the account…" : "";
}

web::Response draw_status(const Visit& visit, const web::FormState& state) {
  const auto status = status_of(visit);
  if (status.state == SignInStatus::done) return done(visit, "settings", "signed-in");
  return web::signing_in_page(frame_for(visit), state,
                              {status.id, status.provider, status.url, status.user_code,
                               words_for(status), status.problem});
}

web::Response show_status(const Visit& visit) { return draw_status(visit, {}); }

web::Response paste(const Visit& visit) {
  const auto again = [&](const auto& state) { return draw_status(visit, state); };
  return attempt(visit, again, [&] {
    return to_status(visit, visit.accounts.follow_sign_in(visit.actor, asked(visit, "id"),
                                                          typed(visit, "redirect")));
  });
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
