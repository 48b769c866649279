// The card of an outgoing mail, read back from its final bytes and its envelope.
#pragma once

#include "gateway/features/mail/warnings.hpp"
#include "web/views/views.hpp"

namespace postern {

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

}  // namespace postern
