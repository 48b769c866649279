// Actions of kind "organize": marks, flags, labels, moves and snoozes.
#pragma once

#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

struct OrganizeWish {
  Strings ids;
  std::optional<bool> unread, flagged;
  std::string move_to;
  Strings add_labels, remove_labels;
  std::optional<Time> snooze_until;
};

// Counts so many mails against the caller's daily limit, in the transaction that stores an action.
// The caller must outlive it.
std::function<void(Tx&, const Action&)> spend_on_organizing(const Core& core, const Caller& caller,
                                                            std::size_t mails);

class OrganizeKind : public ActionKind {
 public:
  static constexpr const char* kName = "organize";

  OrganizeKind(Core& core, Mailboxes& mailboxes)
      : ActionKind(kName, {"Mailbox change"}), core_(core), mailboxes_(mailboxes) {}

  struct Plan {
    policy::Decision decision;
    Proposal proposal;
    Strings ids;
  };
  // One denial. Or else what needs no approval and then what does, leaving out either if it is
  // nothing. The caller must outlive the plans.
  std::vector<Plan> plan(const Caller& caller, const OrganizeWish& wish);

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  std::string waits_for(const Action& action) override;
  Outcome run(const ApprovedStep& step) override;
  std::optional<Content> reversal(const Content& content) const override;
  void report(const Action& action, Call& call, json::object& result) override;
  void update_row(const Action& action, web::ItemView& row) const override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
};

}  // namespace postern
