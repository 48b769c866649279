// What a removed account leaves behind. Of an erased action, that is its id and its state.
#pragma once

#include "gateway/core/credentials/accounts.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

class ErasedKind : public ActionKind {
 public:
  ErasedKind() : ActionKind(kName, {"Erased"}) {}

  static constexpr const char* kName = "erased";

  policy::Decision recheck(const Caller& /*caller*/, const Content& /*content*/) override {
    return {.verdict = policy::Verdict::deny, .message = kGone};
  }
  Outcome run(const ApprovedStep& /*step*/) override { return {Outcome::failed, kGone}; }
  void draw(const Action& /*action*/, const Content& /*content*/, web::CardView& card) override {
    card.content = web::PlainCard{{kGone}};
  }

 private:
  static constexpr const char* kGone = "Its account was removed, and its History erased.";
};

namespace store {

// Forgets the copies of its events and files that agents were shown.
void forget_reads_of(sql::Connection& db, const Account& account);
// For a new account: a grant that has its name already meant an earlier mailbox, and from now on
// says "NAME (removed)", which is no account's name.
void retire_name(sql::Connection& db, const Account& account);

// Erases the account's actions, each once it has ended.
void erase_history(sql::Connection& db, std::int64_t account_id);
// Those that have ended since.
bool has_orphaned_actions(sql::Connection& db);
// Empties those, and gives them the kind above. Counts them.
std::int64_t erase_orphaned_actions(sql::Connection& db);

}  // namespace store

}  // namespace postern
