#include "gateway/core/credentials/accounts.hpp"

#include "gateway/base/rows.hpp"
#include "policy/values/json.hpp"

namespace postern {

std::vector<Address> Account::own_addresses() const {
  std::vector<Address> own{Address::parse(address).value()};
  for (const auto& alias : aliases) own.push_back(Address::parse(alias).value());
  return own;
}

namespace store {
namespace {

std::string settings_of(const Account& account) {
  json::object folders;
  for (const auto& [role, name] : account.folders) folders[role_name(role)] = name;
  json::object settings{{"address", account.address},
                        {"aliases", to_array(account.aliases)},
                        {"display_name", account.display_name},
                        {"signature", account.signature},
                        {"html_signature", account.html_signature},
                        {"provider", account.provider},
                        {"graph", account.graph},
                        {"graph_calendars", account.graph_calendars},
                        {"imap", account.imap},
                        {"maildir", account.maildir},
                        {"smtp", account.smtp},
                        {"caldav", account.caldav},
                        {"ics", account.ics},
                        {"default_calendar", account.default_calendar},
                        {"auth_server", account.auth_server},
                        {"login", account.login},
                        {"ca_pem", account.ca_pem},
                        {"folders", folders},
                        {"vetted_hosts", to_array(account.vetted_hosts)},
                        {"server_files_sent", account.server_files_sent}};
  if (account.history) settings["history"] = account.history->count();
  return to_text(settings);
}

Account read_account(const sql::Rows& row) {
  const auto settings = stored_object(row.view(3));
  Account account{.id = row.integer(0),
                  .user_id = row.integer(1),
                  .name = row.text(2),
                  .address = text_at(settings, "address"),
                  .aliases = strings_at(settings, "aliases"),
                  .display_name = text_at(settings, "display_name"),
                  .signature = text_at(settings, "signature"),
                  .html_signature = text_at(settings, "html_signature"),
                  .provider = text_at(settings, "provider"),
                  .graph = text_at(settings, "graph"),
                  .imap = text_at(settings, "imap"),
                  .maildir = text_at(settings, "maildir"),
                  .smtp = text_at(settings, "smtp"),
                  .graph_calendars = flag_at(settings, "graph_calendars"),
                  .caldav = text_at(settings, "caldav"),
                  .ics = text_at(settings, "ics"),
                  .default_calendar = text_at(settings, "default_calendar"),
                  .auth_server = text_at(settings, "auth_server"),
                  .login = text_at(settings, "login"),
                  .ca_pem = text_at(settings, "ca_pem"),
                  .server_files_sent = flag_at(settings, "server_files_sent"),
                  .vetted_hosts = strings_at(settings, "vetted_hosts"),
                  .sealed_password = row.text(4)};
  for (const auto& folder : object_at(settings, "folders")) {
    account.folders[role_named(folder.key())] = folder.value().as_string();
  }
  if (const auto history = integer_at(settings, "history")) account.history = Seconds(*history);
  return account;
}

}  // namespace

std::vector<Account> accounts(sql::Connection& db, std::int64_t user_id) {
  return all(db.query("SELECT id, user_id, name, settings, secret FROM accounts "
                      "WHERE user_id = ? ORDER BY id",
                      user_id),
             read_account);
}

std::int64_t insert_account(sql::Connection& db, const Account& account) {
  db.run("INSERT INTO accounts VALUES (NULL, ?, ?, ?, ?)", account.user_id, account.name,
         settings_of(account), sql::Blob{account.sealed_password});
  return db.last_id();
}

void update_account(sql::Connection& db, const Account& account) {
  db.run("UPDATE accounts SET settings = ?, secret = ? WHERE id = ?", settings_of(account),
         sql::Blob{account.sealed_password}, account.id);
}

void delete_account(sql::Connection& db, std::int64_t id) {
  db.run("DELETE FROM accounts WHERE id = ?", id);
}

}  // namespace store
}  // namespace postern
