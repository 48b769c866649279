// Actions of kind "mail": one message, to one envelope.
#pragma once

#include "gateway/features/mail/card.hpp"
#include "gateway/features/registry/action_kind.hpp"

namespace postern {

class SendKind : public ActionKind {
 public:
  SendKind(Core& core, Mailboxes& mailboxes, const Egress& egress)
      : ActionKind(MailPayload::kKind, mail_labels(false)),
        core_(core),
        mailboxes_(mailboxes),
        egress_(egress) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void describe(const web::CardContent& content, json::object& result) const override;
  void report(const Action& action, const json::object& args, json::object& result) override;
  web::KindLabels labels_of(const Action& action) const override;

 private:
  Core& core_;
  Mailboxes& mailboxes_;
  const Egress& egress_;
};

}  // namespace postern
