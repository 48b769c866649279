// Accounts and their sealed passwords.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gateway/base/sqlite.hpp"
#include "policy/values/address.hpp"
#include "policy/values/folder.hpp"

namespace postern {

struct Account {
  std::int64_t id = 0;
  std::int64_t user_id = 0;
  std::string name;
  std::string address;
  Strings aliases;
  std::string display_name;
  std::string signature;
  std::string imap;     // A URL, or else
  std::string maildir;  // a path.
  std::string smtp;     // Empty: sent mail is only filed.
  std::string caldav;   // A URL, or
  std::string ics;      // a path, or neither.
  std::string default_calendar;
  std::string login;
  std::string ca_pem;
  std::map<Role, std::string> folders;
  std::optional<Seconds> history;
  bool server_files_sent = false;
  std::string sealed_password;

  // The address, then the aliases.
  std::vector<Address> own_addresses() const;
};

namespace store {

std::vector<Account> accounts(sql::Connection& db, std::int64_t user_id);
std::int64_t insert_account(sql::Connection& db, const Account& account);
void update_account(sql::Connection& db, const Account& account);
void delete_account(sql::Connection& db, std::int64_t id);

}  // namespace store
}  // namespace postern
