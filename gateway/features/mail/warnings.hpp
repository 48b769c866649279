// Gathers the facts from which policy words a mail's warnings. They are gathered at each look, so
// that they know what has come and gone since the hold.
#pragma once

#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/mail/payload.hpp"
#include "policy/warnings.hpp"

namespace postern {

// Who wrote a mail, and when.
struct Authorship {
  std::int64_t user_id = 0;
  std::int64_t root_id = 0;  // Of the token's family.
  std::string action_id;     // Empty for a draft.
  Time written;
};

// What would leave, and to whom.
struct OutgoingText {
  std::vector<Contact> recipients;
  std::string subject, text;
  Strings filenames;
  Strings on_event;  // In lower case, those who are on the calendar event that it changes.
};

// Whoever is on the envelope and not in the header, whatever the payload's own list says.
std::vector<Contact> unseen_recipients(const MailPayload& payload, const mime::Message& message);
// Of a mail that was read back from its final bytes: To, Cc, and then those unseen.
OutgoingText outgoing_text(const MailPayload& payload, const mime::Message& message);

policy::Assessment assess_mail(Core& core, Mailboxes& mailboxes, const Authorship& by,
                               const MailPayload& payload, const OutgoingText& mail);

}  // namespace postern
