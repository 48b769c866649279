// Gathers the facts from which policy words a mail's warnings.
#pragma once

#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/mail/payload.hpp"
#include "gateway/features/registry/evidence.hpp"

namespace postern {

// Who wrote a mail.
struct Authorship {
  std::int64_t user_id = 0;
  std::int64_t token_id = 0;
  std::string action_id;  // Empty for a draft that was never sent.

  static Authorship of(const Action& action) {
    return {action.user_id, action.token_id, action.id};
  }
};

// What would leave, and to whom.
struct OutgoingText {
  struct File {
    std::string name, text;
  };
  std::vector<Contact> recipients;
  std::string subject, text;
  std::vector<File> files;
  Strings on_event;  // In lower case, those who are on the calendar event that it changes.
};

// Whoever is on the envelope and not in the header, whatever the payload's own list says.
std::vector<Contact> unseen_recipients(const MailPayload& payload, const mime::Message& message);

// Compares it with all that the token's family has read. The remarks are in the recipients' order.
Evidence assess_text(Core& core, Mailboxes& mailboxes, const Authorship& by,
                     const MailPayload& payload, const OutgoingText& mail);
// The same of a mail that is read back from its final bytes: To, Cc, and then those unseen.
Evidence assess_mail(Core& core, Mailboxes& mailboxes, const Authorship& by,
                     const Content& content);

// The mail that has come after this one in its thread, or from its sender under its subject.
std::vector<mirror::Summary> newer_than(const mirror::View& view, const mirror::Mail& original);
// The warnings that later mail has brought, as they stand now.
std::vector<policy::Warning> later_warnings(Core& core, Mailboxes& mailboxes, const Authorship& by,
                                            const MailPayload& payload, std::string_view subject);

}  // namespace postern
