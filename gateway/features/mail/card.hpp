// The card of an outgoing mail, read back from its final bytes and its envelope.
#pragma once

#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "web/views/views.hpp"

namespace postern {

// Who wrote a mail, and when.
struct Authorship {
  std::int64_t user_id = 0;
  std::int64_t root_id = 0;  // Of the token's family.
  std::string action_id;     // Empty for a draft.
  Time written;
};

web::PersonView person_view(const Contact& contact);

// Needs card.item.state: only a mail that can still leave gets warnings.
void draw_mail(Core& core, Mailboxes& mailboxes, const Authorship& by, const Content& content,
               web::CardView& card);

}  // namespace postern
