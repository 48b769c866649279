// The visitor's mail accounts. They may not own this machine, so they cannot name its folders or
// reach into its networks. A session alone cannot send a stored password to another server.
#include "connectors/endpoint.hpp"
#include "connectors/net/dial.hpp"
#include "connectors/net/url.hpp"
#include "gateway/core/egress/private_hosts.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/settings.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

using connectors::Endpoint;
using connectors::Protocol;

constexpr Seconds kLookupTime{10};

// Providers give a host and a port, and the port tells how TLS starts.
std::string url_from(std::string_view field, const std::string& text) {
  if (text.empty() || text.find("://") != std::string::npos) return text;
  if (field == "caldav") return "https://" + text;
  const bool starttls = text.ends_with(":143") || text.ends_with(":587") || text.ends_with(":25");
  return cat(field, starttls ? "://" : "s://", text);
}

// Gives its host and port, as errors name them.
std::string check_server(const Visit& visit, std::string_view field, const std::string& url) {
  Endpoint server;
  if (field == "caldav") {
    const auto parsed = net::Url::parse(url, "https://dav.example.org").value();
    server = {parsed.host, parsed.port_or_default()};
  } else {
    server = Endpoint::parse(field == "imap" ? Protocol::imap : Protocol::smtp, url).value();
  }
  only_public(visit.gateway.settings)(server.host, server.port, net::after(kLookupTime), nullptr);
  return net::peer_name(server.host, server.port);
}

std::string without_returns(std::string text) {
  std::erase(text, '\r');
  return std::string(trim(text));
}

web::Form values_of(const Visit& visit, const Account& account) {
  web::Form values{{"alias", join(account.aliases, ", ")},
                   {"login", account.login},
                   {"ca_pem", without_returns(account.ca_pem)}};
  for (const auto& item : items(visit, "account.list")) {
    if (text_at(item, "name") != account.name) continue;
    for (const auto* key :
         {"address", "display_name", "signature", "imap", "smtp", "caldav", "history"}) {
      values[key] = text_at(item, key);
    }
  }
  return values;
}

// The arguments of a command, for only those fields that differ from `old`.
class Changes {
 public:
  Changes(const Visit& visit, web::Form old) : visit_(visit), old_(std::move(old)) {}

  void take_identity() {
    const auto address = required(visit_, "address", "the account's mail address");
    checking("address", [&] { Address::parse(address).value(); });
    const auto aliases = typed_list(visit_, "alias");
    for (const auto& alias : aliases) checking("alias", [&] { Address::parse(alias).value(); });
    args_["alias"] = to_array(aliases);
    take("address", address);
    take("display_name", typed(visit_, "display_name"));
    take("signature", without_returns(visit_.field("signature")));
    auto history = lower(typed(visit_, "history"));
    if (history.empty()) history = "all";
    if (history != "all") checking("history", [&] { parse_duration(history).value(); });
    take("history", history);
  }

  void take_servers() {
    required(visit_, "imap", "the IMAP server's name");
    required(visit_, "smtp", "the SMTP server's name");
    // Whoever chooses the certificate to trust can pose as the server.
    bool redirected = take("ca_pem", without_returns(visit_.field("ca_pem")));
    for (const std::string_view field : {"imap", "smtp", "caldav"}) {
      const auto url = url_from(field, typed(visit_, field));
      if (!take(field, url) || url.empty()) continue;
      redirected = true;
      blame_.emplace_back(checking(field, [&] { return check_server(visit_, field, url); }), field);
    }
    take("login", typed(visit_, "login"));
    if (!take("password", visit_.field("password")) && redirected) {
      throw Mistake("password", old_["imap"].empty()
                                    ? "Enter the account's password."
                                    : "Enter the password again, since a server has changed.");
    }
  }

  void send(std::string_view command, const std::string& name) {
    args_["name"] = name;
    call_blaming(visit_, command, args_, blame_);
  }

 private:
  bool take(std::string_view field, const std::string& value) {
    if (value == old_[std::string(field)]) return false;
    args_[field] = value;
    return true;
  }

  const Visit& visit_;
  web::Form old_;
  json::object args_;
  Blame blame_{{"refused the login", "password"}, {"The signature", "signature"}};
};

std::shared_ptr<const Mailbox> chosen(const Visit& visit) {
  return visit.gateway.mailboxes.by_name(visit.user.id, asked(visit, "name"));
}

web::AccountView view_of(const Visit& visit, const json::object& item) {
  const auto name = text_at(item, "name");
  const auto mail = visit.gateway.mailboxes.by_name(visit.user.id, name)->mirror->status();
  const bool ended = flag_at(item, "sign_in_again");
  return {name,
          text_at(item, "address"),
          flag_at(item, "synced"),
          mail.messages,
          mail.done,
          mail.total,
          text_at(item, ended ? "sign_in_problem" : "problem"),
          array_at(item, "calendars").size(),
          flag_at(item, "oauth"),
          ended};
}

web::Response show_all(const Visit& visit) {
  std::vector<web::AccountView> views;
  for (const auto& item : items(visit, "account.list")) views.push_back(view_of(visit, item));
  return web::accounts_page(frame_for(visit), views);
}

web::Response show_new(const Visit& visit) {
  return web::account_page(frame_for(visit), {.values = {{"history", "all"}}}, {});
}

web::Response add(const Visit& visit) {
  return attempt(
      visit,
      [&] {
        Changes changes(visit, {});
        changes.take_identity();
        const auto name = new_name(visit, "an account");
        changes.take_servers();
        changes.send("account.add", name);
        return done(visit, "settings", "connected");
      },
      [&](const web::FormState& state) { return web::account_page(frame_for(visit), state, {}); });
}

web::AccountForm::Access access_to(const Account& account) {
  if (account.bearer) return web::AccountForm::oauth;
  return account.imap.empty() ? web::AccountForm::folder : web::AccountForm::password;
}

web::Response draw(const Visit& visit, const Account& account, const web::FormState& state) {
  return web::account_page(frame_for(visit), state, {account.name, access_to(account)});
}

web::Response show_one(const Visit& visit) {
  const auto account = chosen(visit)->account;
  return draw(visit, account, {values_of(visit, account)});
}

web::Response change(const Visit& visit) {
  const auto account = chosen(visit)->account;
  return attempt(
      visit,
      [&] {
        Changes changes(visit, values_of(visit, account));
        changes.take_identity();
        if (access_to(account) == web::AccountForm::password) changes.take_servers();
        changes.send("account.set", account.name);
        return done(visit, "settings", "saved");
      },
      [&](const web::FormState& state) { return draw(visit, account, state); });
}

web::Response progress(const Visit& visit) {
  const auto view = view_of(visit, item_asked(visit, "account.list", "name"));
  if (view.synced || !view.problem.empty()) return web::plain_text("");
  return web::plain_text(cat(view.done, '\n', view.total, '\n', web::progress_words(view)));
}

web::Response sync(const Visit& visit) {
  call(visit, "sync");
  return done(visit, "settings", "syncing");
}

web::Response ask_to_remove(const Visit& visit) {
  return confirm(visit, "settings", cat("Remove the account ", chosen(visit)->account.name, "?"),
                 "Postern forgets its login and its copy of the mail, and withdraws what waits "
                 "to be sent from it. The mail itself stays where it is.",
                 "Remove");
}

web::Response remove(const Visit& visit) {
  call(visit, "account.remove", {{"name", asked(visit, "name")}});
  return done(visit, "settings", "removed");
}

}  // namespace

std::vector<Route> account_routes() {
  return {{"settings", show_all},
          {"settings/accounts/new", show_new, add},
          {"settings/account", show_one, change},
          {"settings/account/progress", progress},
          {"settings/accounts/sync", nullptr, sync},
          {"settings/account/remove", ask_to_remove, remove}};
}

}  // namespace postern::admin
