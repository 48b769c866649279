// The feature of accounts: adding, changing and removing them. Nothing is stored unless every
// server that changed has taken the login.
#pragma once

#include "gateway/features/accounts/erasure.hpp"
#include "gateway/features/accounts/sign_ins.hpp"
#include "gateway/features/calendar/calendars.hpp"
#include "gateway/features/registry/registry.hpp"

namespace postern {

struct AccountInfo {
  Account account;
  mirror::SyncStatus mail;
  calendar::SyncStatus calendars;
  std::string sign_in_problem;  // Why its owner must sign in again.

  bool synced() const { return mail.complete && calendars.complete; }
  std::string sync_problem() const {
    return std::string(trim(cat(mail.error, ' ', calendars.error)));
  }
};

// The servers that a new account would get, and how to log in there.
struct FoundServers {
  connectors::Found found;
  Account planned;
};

struct SyncProgress {
  AccountInfo info;
  std::int64_t serial = 0;  // Of its Mailbox,
  std::uint64_t pass = 0;   // and the pass that is awaited.
  bool ended = false;
};

class Accounts : public Feature {
 public:
  Accounts(Core& core, Tokens& tokens, Outbox& outbox, Credentials& credentials,
           const Egress& egress, Mailboxes& mailboxes, Calendars& calendars,
           const Registry& registry)
      : core_(core),
        tokens_(tokens),
        outbox_(outbox),
        credentials_(credentials),
        egress_(egress),
        mailboxes_(mailboxes),
        calendars_(calendars),
        registry_(registry) {}

  Declarations declare() override;
  void stop() override { sign_ins_.stop(); }
  void forget_user(std::int64_t user_id) override { sign_ins_.forget(user_id); }

  // It sends no credential anywhere.
  FoundServers find_servers(const Actor& actor, AccountChanges wanted) const;
  AccountInfo add(const Actor& actor, const std::string& name, const AccountChanges& wanted);
  AccountInfo change(const Actor& actor, std::string_view name, const AccountChanges& changes);
  // Its History stays, unless that is to be erased too.
  Account remove(const Actor& actor, std::string_view name, bool erase_history);
  // The names of the live tokens and automations that cover it.
  Strings dependents(const Actor& actor, std::string_view name);
  AccountInfo find(const Actor& actor, std::string_view name) {
    return info_of(*mailboxes_.by_name(actor.user().id, name));
  }
  std::vector<AccountInfo> list(const Actor& actor);
  // Begins a pass for each account whose serial is not among those awaited.
  std::vector<SyncProgress> sync(const Actor& actor,
                                 const std::map<std::int64_t, std::uint64_t>& awaited = {});

  // With an address among the changes, it is for a new account.
  SignInStatus sign_in(const Actor& actor, const std::string& name, const AccountChanges& changes,
                       const SignInRequest& request);
  // `redirect` is the URL at which the browser ended up, if the owner has pasted that.
  SignInStatus follow_sign_in(const Actor& actor, std::string_view id,
                              const std::optional<std::string>& redirect = {});

 private:
  Account fresh(const Actor& actor, const std::string& name) const;
  AccountInfo info_of(const Mailbox& box);
  AccountInfo save(const Actor& actor, Account account, const AccountChanges& changes,
                   connectors::oauth::Session* signed_in = nullptr);
  void try_out(const Account& account, const AccountChanges& changes) const;
  void reload(const Account& account);

  Core& core_;
  Tokens& tokens_;
  Outbox& outbox_;
  Credentials& credentials_;
  const Egress& egress_;
  Mailboxes& mailboxes_;
  Calendars& calendars_;
  const Registry& registry_;
  ErasedKind erased_;
  SignIns sign_ins_{core_.settings, credentials_};
};

}  // namespace postern
