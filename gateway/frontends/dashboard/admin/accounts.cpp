// The visitor's mail accounts.
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/settings.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

// Providers give a host and a port, and the port tells how TLS starts.
std::string url_from(std::string_view field, const std::string& text) {
  if (text.empty() || text.find("://") != std::string::npos) return text;
  if (field == "caldav") return "https://" + text;
  const bool starttls = text.ends_with(":143") || text.ends_with(":587") || text.ends_with(":25");
  return cat(field, starttls ? "://" : "s://", text);
}

std::string without_returns(std::string text) {
  std::erase(text, '\r');
  return std::string(trim(text));
}

web::Form values_of(const Account& account) {
  return {{"alias", join(account.aliases, ", ")},
          {"login", account.login},
          {"ca_pem", without_returns(account.ca_pem)},
          {"address", account.address},
          {"display_name", account.display_name},
          {"signature", account.signature},
          {"html_signature", account.html_signature},
          {"imap", account.imap},
          {"smtp", account.smtp},
          {"caldav", account.caldav},
          {"auth_server", account.auth_server},
          {"history", account.history ? describe_duration(*account.history) : "all"}};
}

// Only those fields that differ from `old`.
AccountChanges changes_in(const Visit& visit, web::Form old, bool with_servers) {
  const auto changed = [&](const char* field, const std::string& value) {
    return value != old[field] ? std::optional(value) : std::nullopt;
  };
  const auto history = lower(typed(visit, "history"));
  AccountChanges changes{
      .address = changed("address", required(visit, "address", "the account's mail address")),
      .display_name = changed("display_name", typed(visit, "display_name")),
      .signature = changed("signature", without_returns(visit.field("signature"))),
      .html_signature = changed("html_signature", without_returns(visit.field("html_signature"))),
      .aliases = typed_list(visit, "alias"),
      .history = changed("history", history.empty() ? "all" : history),
      .auth_server = changed("auth_server", typed(visit, "auth_server"))};
  if (!with_servers) return changes;
  changes.imap =
      changed("imap", url_from("imap", required(visit, "imap", "the IMAP server's name")));
  changes.smtp =
      changed("smtp", url_from("smtp", required(visit, "smtp", "the SMTP server's name")));
  changes.caldav = changed("caldav", url_from("caldav", typed(visit, "caldav")));
  changes.ca_pem = changed("ca_pem", without_returns(visit.field("ca_pem")));
  changes.login = changed("login", typed(visit, "login"));
  changes.password = changed("password", visit.field("password"));
  return changes;
}

Account chosen_account(const Visit& visit) {
  return visit.accounts.find(visit.actor, asked(visit, "name")).account;
}

web::AccountView view_of(const AccountInfo& info) {
  const bool ended = !info.sign_in_problem.empty();
  return {info.account.name, info.account.address,
          // What it holds says nothing about its server, until that has been asked.
          info.synced() && info.mail.passes > 0 && !info.calendars.awaited, info.mail.messages,
          info.mail.done, info.mail.total, ended ? info.sign_in_problem : info.sync_problem(),
          info.calendars.names.size(), static_cast<bool>(info.account.sign_in), ended};
}

web::Response show_accounts(const Visit& visit) {
  const auto views =
      mapped(visit.accounts.list(visit.actor), [](const auto& info) { return view_of(info); });
  web::JoinOffer offer;
  const auto boxes = visit.mail.mailboxes.of(visit.user.id);
  if (contains(Strings{"connected", "signed-in"}, asked(visit, "done")) && !boxes.empty()) {
    offer.account =
        std::ranges::max(boxes, {}, [](const auto& box) { return box->account.id; })->account.name;
    for (const auto& info : visit.automations.list(visit.actor)) {
      if (!contains(info.grant.accounts.value_or(Strings()), offer.account))
        offer.automations.push_back(info.automation.name);
    }
  }
  return web::accounts_page(frame_for(visit), views, offer);
}

web::Response show_new_account(const Visit& visit) {
  return web::account_page(frame_for(visit), {.values = {{"history", "all"}}}, {});
}

web::Response add_account(const Visit& visit) {
  const auto again = [&](const auto& state) {
    return web::account_page(frame_for(visit), state, {});
  };
  return attempt(visit, again, [&] {
    const auto changes = changes_in(visit, {}, true);
    const auto name = typed_name(visit);
    require_new_mailbox(visit, typed(visit, "address"));
    visit.users.with_local_code(visit.actor, typed(visit, "local_code"), [&](const Actor& actor) {
      visit.accounts.add(actor, name, changes);
    });
    return done(visit, "settings", "connected");
  });
}

web::AccountForm::Access access_to(const Account& account) {
  if (account.sign_in) return web::AccountForm::oauth;
  return account.imap.empty() ? web::AccountForm::folder : web::AccountForm::password;
}

web::Response draw_account(const Visit& visit, const Account& account,
                           const web::FormState& state) {
  return web::account_page(frame_for(visit), state, {account.name, access_to(account)});
}

web::Response show_account(const Visit& visit) {
  const auto account = chosen_account(visit);
  return draw_account(visit, account, {values_of(account)});
}

web::Response change_account(const Visit& visit) {
  const auto account = chosen_account(visit);
  const auto again = [&](const auto& state) { return draw_account(visit, account, state); };
  return attempt(visit, again, [&] {
    const bool with_servers = access_to(account) == web::AccountForm::password;
    const auto changes = changes_in(visit, values_of(account), with_servers);
    // The code allows an address, and not that the stored password goes there.
    if (!typed(visit, "local_code").empty() && !changes.password)
      throw invalid("Enter the password again.").at("password");
    visit.users.with_local_code(visit.actor, typed(visit, "local_code"), [&](const Actor& actor) {
      visit.accounts.change(actor, account.name, changes);
    });
    return done(visit, "settings", "saved");
  });
}

web::Response sync_progress(const Visit& visit) {
  const auto view = view_of(visit.accounts.find(visit.actor, asked(visit, "name")));
  if (view.synced || !view.problem.empty()) return web::plain_text("");
  return web::plain_text(cat(view.done, '\n', view.total, '\n', web::progress_words(view)));
}

web::Response sync(const Visit& visit) {
  visit.accounts.sync(visit.actor);
  return done(visit, "settings", "syncing");
}

web::Response ask_to_remove_account(const Visit& visit) {
  const auto name = chosen_account(visit).name;
  const auto users = visit.accounts.dependents(visit.actor, name);
  return confirm(
      visit, "settings", cat("Remove the account ", name, "?"),
      cat("Postern forgets its login and its copy of the mail, and withdraws what waits to be sent "
          "from it. "
          "The mail itself stays where it is, and so does its History.",
          who_loses_it(users)),
      "Remove", "Erase its History too");
}

web::Response remove_account(const Visit& visit) {
  visit.accounts.remove(visit.actor, asked(visit, "name"), visit.form.contains("also"));
  return done(visit, "settings", "removed");
}

}  // namespace

std::vector<Route> account_routes() {
  return {{"settings", show_accounts},
          {"settings/accounts/new", show_new_account, add_account},
          {"settings/account", show_account, change_account},
          {"settings/account/progress", sync_progress},
          {"settings/accounts/sync", nullptr, sync},
          {"settings/account/remove", ask_to_remove_account, remove_account}};
}

}  // namespace postern::admin
