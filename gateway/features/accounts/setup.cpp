#include "gateway/features/accounts/setup.hpp"

#include "connectors/oauth/session.hpp"
#include "gateway/base/names.hpp"
#include "gateway/core/credentials/oauth_client.hpp"
#include "gateway/features/accounts/erased_kind.hpp"
#include "gateway/features/accounts/options.hpp"
#include "gateway/features/calendar/calendars.hpp"
#include "gateway/features/upkeep/store.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {
namespace {

void require_new_name(sql::Connection& db, const Account& account) {
  for (const auto& other : store::accounts(db, account.user_id)) {
    if (!iequals(other.name, account.name)) continue;
    throw Error(Code::conflict, cat("This user has an account named ", other.name, " already. ",
                                    "Choose another name, or change it with `account set`."));
  }
}

void reload(Gateway& gateway, const Account& account) {
  gateway.calendars->close(account.id);
  gateway.mailboxes.reload(account.user_id, account.id);
}

void try_out(Gateway& gateway, const Account& account, const json::object& options) {
  const auto changes = [&](const Strings& keys) {
    return std::any_of(keys.begin(), keys.end(), [&](auto& key) { return options.contains(key); });
  };
  if (account.bearer) {
    require_own_servers(gateway.settings.providers, account);
  } else if (!account.graph.empty()) {
    throw invalid("Microsoft takes no password. Sign in with --client-id instead.");
  }
  const bool login = changes({"address", "provider", "login", "ca_pem", "password"});
  if (login || changes({"imap", "maildir", "smtp", "folder"})) gateway.mailboxes.try_out(account);
  if (login || changes({"caldav", "ics", "default_calendar"})) gateway.calendars->try_out(account);
}

}  // namespace

Account new_account(Gateway& gateway, const User& user, const std::string& name) {
  Account account{.user_id = user.id, .name = name};
  require_plain_name("an account", account.name);
  require_new_name(*gateway.db.read(), account);
  return account;
}

std::int64_t save_account(Gateway& gateway, const User& user, Account account,
                          const json::object& options, connectors::oauth::Session* signed_in) {
  auto& credentials = gateway.mailboxes.credentials();
  const auto password = optional_text(options, "password");
  if (signed_in != nullptr) {
    account.bearer = signed_in->bearer();
    account.sealed_password.clear();
  } else if (password) {
    if (password->empty()) throw invalid("The password is empty. Give the account's password.");
    credentials.seal_password(account, *password);
  }
  apply_options(gateway.settings.providers, account, options);
  try_out(gateway, account, options);
  const bool is_new = account.id == 0;
  const char* event = signed_in != nullptr ? "account.signed_in" : "account.changed";
  gateway.db.write([&](Tx& tx) {
    if (is_new) {
      require_new_name(tx.db, account);
      account.id = store::insert_account(tx.db, account);
    } else {
      store::update_account(tx.db, account);
    }
    if (signed_in != nullptr || password) credentials.replace_sign_in(tx, account, signed_in);
    gateway.audit.append(tx, {user.name,
                              "",
                              is_new ? "account.added" : event,
                              "allow",
                              "",
                              {account.name},
                              {account.address}});
  });
  reload(gateway, account);
  if (!is_new) gateway.outbox.try_again(user.id, account.id);
  return account.id;
}

void remove_account(Gateway& gateway, const User& user, const Account& account) {
  gateway.db.write([&](Tx& tx) {
    store::assign_organizing(tx.db, OrganizeKind::kName, account.id);
    gateway.outbox.stop_waiting(
        tx, user.id, [&](const Action& action) { return action.account_id == account.id; },
        "Its account was removed.");
    store::delete_account(tx.db, account.id);
    store::erase_orphaned_actions(tx.db, ErasedKind::kName);
    store::erase_run_output(tx.db, user.id);
    gateway.audit.append(tx, {user.name, "", "account.removed", "allow", "", {account.name}});
  });
  gateway.db.wipe_log();
  reload(gateway, account);
}

}  // namespace postern
