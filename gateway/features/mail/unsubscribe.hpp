// Leaving mailing lists. One-click requests (RFC 8058) share an action of kind "unsubscribe", and
// a request by mail is a mail like any other.
#pragma once

#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

class UnsubscribeKind : public ActionKind {
 public:
  static constexpr const char* kName = "unsubscribe";

  UnsubscribeKind(Core& core, Mailboxes& mailboxes, const Egress& egress)
      : ActionKind(kName, {"Unsubscribe"}), core_(core), mailboxes_(mailboxes), egress_(egress) {}

  struct Plan {
    struct Part {
      Proposal proposal;
      Strings ids;
    };
    policy::Decision decision;
    std::vector<Part> parts;  // The one-click requests come last. None after a denial.
    Strings notes;            // On each mail that offers no way that Postern can take.
  };
  // Throws `invalid` if none of them does. The caller must outlive the plan.
  Plan plan(const Caller& caller, const Strings& ids);

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
  const Egress& egress_;
};

}  // namespace postern
