// Accounts and their sealed passwords.
#pragma once

#include <map>

#include "connectors/bearer.hpp"
#include "gateway/base/sqlite.hpp"
#include "policy/values/address.hpp"
#include "policy/values/folder.hpp"

namespace postern {

// An account's open OAuth sign-in. Only Credentials and Unsealer can get a token from it.
class OpenSignIn {
 public:
  explicit operator bool() const { return bearer_ != nullptr; }

 private:
  friend class Credentials;
  friend class Unsealer;
  connectors::Bearer bearer_;
};

enum class MailApi { imap, graph, maildir };

struct Account {
  std::int64_t id = 0;
  std::int64_t user_id = 0;
  std::string name;
  std::string address;
  Strings aliases;
  std::string display_name;
  std::string signature, html_signature;
  std::string provider;          // Its id, if it is a known one.
  std::string graph;             // The URL of Microsoft Graph, for mail and sending. Or else
  std::string imap;              // a URL, or else
  std::string maildir;           // a path.
  std::string smtp;              // Without it or Graph, sent mail is only filed.
  bool graph_calendars = false;  // Or else
  std::string caldav;            // a URL, or
  std::string ics;               // a path, or none.
  std::string default_calendar;
  std::string auth_server;  // The id in its server's Authentication-Results. Empty: the provider's.
  std::string login;
  std::string ca_pem;
  std::map<Role, std::string> folders;
  std::optional<Seconds> history;
  bool server_files_sent = false;
  Strings vetted_hosts;  // Named in the dashboard, so they may not lead into a private network.
  std::string sealed_password;
  OpenSignIn sign_in;  // Not stored: set while an account that signs in by OAuth is open.

  MailApi api() const {
    return !graph.empty() ? MailApi::graph : imap.empty() ? MailApi::maildir : MailApi::imap;
  }
  bool has_calendars() const { return graph_calendars || !caldav.empty() || !ics.empty(); }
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
