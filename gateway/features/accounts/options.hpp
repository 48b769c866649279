// The options of `account add` and `account set`, checked and put into an account.
#pragma once

#include "connectors/providers/provider.hpp"
#include "gateway/core/credentials/accounts.hpp"
#include "gateway/core/identity/actor.hpp"

namespace postern {

// As they were typed. What is unset stays as it is.
struct AccountChanges {
  using Text = std::optional<std::string>;

  Text address, display_name, signature, html_signature;
  std::optional<Strings> aliases;
  Text provider, via;  // These choose the servers, with the next two.
  bool no_calendar = false;
  bool by_oauth = false;
  Text imap, maildir, smtp, login, ca_pem, password;
  Text sent_copy, history, auth_server;
  Strings folders;  // Each as ROLE=NAME.
  Text caldav, ics, default_calendar;

  // The URLs that are set, each with the name of its field.
  std::vector<std::pair<std::string_view, std::string>> servers() const;
};

// All but the password. It reaches no server. Throws Error.
void apply_changes(const connectors::Providers& providers, const Actor& actor, Account& account,
                   const AccountChanges& changes);

}  // namespace postern
