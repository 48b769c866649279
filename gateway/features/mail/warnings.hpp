// Gathers the facts from which policy words a mail's warnings. They are gathered when the card is
// drawn, so that they know what has come and gone since the hold.
#pragma once

#include "gateway/features/mail/card.hpp"
#include "gateway/features/mail/letter.hpp"
#include "policy/warnings.hpp"

namespace postern {

// Also adds a remark to each of the mail's recipients. `on_event` holds, in lower case, those who
// are on the calendar event that it changes.
std::vector<policy::Warning> mail_warnings(Core& core, Mailboxes& mailboxes, const Authorship& by,
                                           const Letter& letter, web::MailCard& mail,
                                           const Strings& on_event = {});
// Puts those on the card.
void add_warnings(Core& core, Mailboxes& mailboxes, const Authorship& by, const Letter& letter,
                  web::MailCard& mail, web::CardView& card, const Strings& on_event = {});

}  // namespace postern
