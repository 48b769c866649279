#pragma once

#include "connectors/submit.hpp"
#include "gateway/core/outbox/executor.hpp"
#include "gateway/features/mail/letter.hpp"
#include "gateway/features/mail/mailboxes.hpp"

namespace postern {

// Actions of kind "mail": one message, to one envelope.
class SendKind : public Kind {
 public:
  SendKind(Core& core, Mailboxes& mailboxes) : core_(core), mailboxes_(mailboxes) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;

  // The one way by which mail leaves, for any kind of action. It stamps the date.
  Outcome submit(const ApprovedStep& step, const Account& account,
                 const connectors::Envelope& envelope, std::string_view bytes);

 private:
  Core& core_;
  Mailboxes& mailboxes_;
};

}  // namespace postern
