// Actions of kind "mail": one message, to one envelope.
#pragma once

#include "gateway/features/mail/warnings.hpp"
#include "gateway/features/registry/action_kind.hpp"
#include "web/views/views.hpp"

namespace postern {

// The card of an outgoing mail, read back from its final bytes and its envelope.
web::PersonView person_view(const Contact& contact);

// Puts the warnings on the card, and a remark beside each recipient, in the order assessed.
void show_assessment(const policy::Assessment& found,
                     std::initializer_list<std::vector<web::PersonView>*> recipients,
                     web::CardView& card);
web::KindLabels mail_labels(bool only_filed);
// As `actions show --json` gives them.
json::array people_json(const std::vector<web::PersonView>& people);

// Needs card.item.state: only a mail that can still leave gets warnings.
void draw_mail(Core& core, Mailboxes& mailboxes, const Authorship& by, const Content& content,
               web::CardView& card);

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
