#pragma once

#include "gateway/mail/letter.hpp"
#include "gateway/mail/mailboxes.hpp"
#include "gateway/outbox/kind.hpp"

namespace postern {

// Actions of kind "mail": one message, to one envelope.
class SendKind : public Kind {
 public:
  SendKind(Core& core, Mailboxes& mailboxes) : core_(core), mailboxes_(mailboxes) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;

 private:
  Outcome submit(const ApprovedStep& step, const Letter& letter, const Account& account);

  Core& core_;
  Mailboxes& mailboxes_;
};

}  // namespace postern
