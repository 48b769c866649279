// Actions of kind "organize": marks, flags and moves. The payload is the journal that undoes them.
#pragma once

#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

struct OrganizeWish {
  Strings ids;
  std::optional<bool> unread, flagged;
  std::string move_to;
};

class OrganizeKind : public ActionKind {
 public:
  static constexpr const char* kName = "organize";

  OrganizeKind(Core& core, Mailboxes& mailboxes)
      : ActionKind(kName, {"Mailbox change"}), core_(core), mailboxes_(mailboxes) {}

  struct Plan {
    policy::Decision decision;
    Proposal proposal;
  };
  // The caller must outlive the plan.
  Plan plan(const Caller& caller, const OrganizeWish& wish);

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  std::string waits_for(const Action& action) override;
  Outcome run(const ApprovedStep& step) override;
  std::optional<Content> reversal(const Content& content) const override;
  void update_row(const Action& action, web::ItemView& row) const override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
};

}  // namespace postern
