// The payload of a mail action or a draft: all about it that is not in its bytes.
#pragma once

#include "gateway/core/outbox/actions.hpp"
#include "policy/values/address.hpp"

namespace postern {

struct MailPayload {
  static constexpr const char* kKind = "mail";
  static constexpr const char* kSubmit = "Hand it to the mail server";
  static constexpr const char* kFile = "File a copy in Sent";
  static constexpr const char* kMarkAnswered = "Mark the original as answered";
  static constexpr const char* kRemoveDraft = "Remove the draft";

  static constexpr const char* kOwnersFile = "owner";

  std::int64_t account_id = 0;
  std::string account;
  std::string from;    // The envelope's sender,
  Strings recipients;  // and its recipients.
  std::vector<Person> bcc;
  std::string message_id;
  bool submit = true;  // False where the account has no SMTP server.
  bool file = true;    // False where the server files its own copy.

  std::string original_id;  // The mail that it answers or forwards.
  bool forwards = false;
  bool whole = false;  // A forward into which the owner has put what was hidden from the agent.
  bool unsubscribes = false;  // The original's list chose its recipient and its words.
  Strings thread;             // Those on the mail that it answers.
  std::string words;          // Its text without the signature and the quote.
  bool has_files = false;
  // For each attachment the mail that it came from, kOwnersFile, or nothing if the agent made it.
  Strings file_sources;
  std::string draft_mail_id;            // The draft that it replaces, by its own id or its copy's.
  std::optional<std::string> markdown;  // What `words` were made from.
  bool keeps_html = false;              // Of the mail that it forwards.
  std::string why_plain;                // Why not, if that has any.
  std::optional<Time> send_at;

  bool answers() const { return !original_id.empty() && !forwards && !unsubscribes; }

  static MailPayload read(std::string_view payload);
  Content content(std::string subject, std::string bytes) const;
};

}  // namespace postern
