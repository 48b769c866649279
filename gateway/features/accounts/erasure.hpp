// What is left of an action once its account is removed: its id and its state.
#pragma once

#include "gateway/features/registry/action_kind.hpp"

namespace postern {

class ErasedKind : public ActionKind {
 public:
  ErasedKind() : ActionKind(kName, {kName}) {}

  static constexpr const char* kName = "erased";

  policy::Decision recheck(const Caller& /*caller*/, const Content& /*content*/) override {
    return {.verdict = policy::Verdict::deny, .message = kGone};
  }
  Outcome run(const ApprovedStep& /*step*/) override { return {Outcome::failed, kGone}; }
  void draw(const Action& /*action*/, const Content& /*content*/, web::CardView& card) override {
    card.content = web::PlainCard{{kGone}};
  }

 private:
  static constexpr const char* kGone =
      "Its account was removed, and with it all that this action held.";
};

namespace store {

// Ended actions whose account is gone, and which are not erased yet.
bool has_orphaned_actions(sql::Connection& db);
// Empties those, and gives them the kind above. Counts them.
std::int64_t erase_orphaned_actions(sql::Connection& db);

}  // namespace store

}  // namespace postern
