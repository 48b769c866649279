// Actions of kind "mail": one message, to one envelope.
#pragma once

#include "gateway/features/mail/warnings.hpp"
#include "gateway/features/registry/action_kind.hpp"
#include "web/views/views.hpp"

namespace postern {

// The card of an outgoing mail, read back from its final bytes and its envelope.
web::PersonView person_view(const Contact& contact);
web::ReceivedView received_view(const mirror::Mail& mail, std::size_t most_bytes = 16 << 10);

// Puts the evidence's remark beside each recipient, in the order assessed.
void show_remarks(const web::CardView& card,
                  std::initializer_list<std::vector<web::PersonView>*> recipients);
web::KindLabels mail_labels(bool only_filed);
// Says on a reply's row whether the owner, or a newer proposal, has answered its thread.
void add_news(Core& core, Mailboxes& mailboxes, std::int64_t user_id, web::ItemView& row);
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
  std::string waits_for(const Action& action) override;
  std::optional<std::pair<Time, std::string>> schedule(sql::Connection& db,
                                                       const Action& action) override;
  Outcome run(const ApprovedStep& step) override;
  Evidence assess(const Action& action, const Content& content) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void describe(const web::CardContent& content, json::object& result) const override;
  void report(const Action& action, Call& call, json::object& result) override;
  void update_row(const Action& action, web::ItemView& row) const override;
  Content edited(const Action& action, const Content& content, const TypedFields& form) override;

 private:
  policy::Decision decide(const Caller& caller, const MailPayload& payload);
  std::string what_came_since(const Action& action, const MailPayload& payload);
  std::string why_not_now(const Action& action, const MailPayload& payload);

  Core& core_;
  Mailboxes& mailboxes_;
  const Egress& egress_;
};

}  // namespace postern
