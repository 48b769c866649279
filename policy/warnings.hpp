// What the owner should know before approving a mail, from facts alone.
//
// Every view and span here borrows from the caller for the length of one call. Addresses are bare
// (no name, no angle brackets) and in lower case, as Address::key() gives them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/values/severity.hpp"
#include "policy/values/time.hpp"

namespace postern::policy {

using Views = std::span<const std::string_view>;

// A mail in the owner's mailbox.
struct SeenMail {
  std::string_view id;  // Only compared, to tell whether two of these are the same mail.
  std::string_view from;
  Views addresses;  // Everyone on it: From, To, Cc and Bcc. Not Reply-To, which got no copy.
  std::string_view subject;
  Time date;
  std::string_view text;  // As far as the token read it; empty if it saw the headers alone.
};

struct OutgoingRecipient {
  std::string_view address;
  std::string_view name;  // The display name, if it has one.
  bool known = false;     // The owner has written to them.
  bool on_event = false;  // They are on the calendar event that this changes.
};

struct OutgoingAttachment {
  std::string_view filename;
  std::optional<SeenMail> source;  // Unset: the agent supplied the bytes. `text` is not used.
  std::string_view text;           // Optional: its content, if that is text.
};

struct OutgoingMail {
  std::span<const OutgoingRecipient> recipients;  // To, Cc and Bcc.
  std::string_view subject;
  std::string_view words;  // What the agent wrote, without the signature and the quotation.
  std::string_view text;   // All that will be sent.
  std::span<const OutgoingAttachment> attachments;
};

// The mail being answered or forwarded.
struct OriginalMail {
  SeenMail mail;  // `text` is what the outgoing mail quotes, or may be left empty.
  bool forwarded = false;
  Views reply_to;
  Views authentication_results;  // The values of those headers, topmost first.
};

// A mail that was lately sent, or that waits to be. Never the one being judged.
struct RecentSend {
  Views recipients;
  std::string_view subject;
  std::string_view words;
  Time time;
  bool waiting = false;  // Held or approved, and not yet sent.
};

struct SendFacts {
  Time now;
  OutgoingMail mail;
  Views own_addresses;
  Views known_addresses;  // Those the owner has written to, in any order.
  std::optional<OriginalMail> original;
  std::span<const SeenMail> shown;  // What this token was shown, oldest first.
  std::span<const RecentSend> recent_sends;
  std::span<const SeenMail> newer_in_thread;  // Later than the original. `text` is not used.
};

struct Warning {
  Severity level = Severity::note;
  std::string code;  // Stable, such as "lookalike".
  std::string text;  // One sentence of plain text, which may quote strangers. Escape it to show it.
  bool operator==(const Warning&) const = default;
};

struct Assessment {
  std::vector<Warning> warnings;  // Worst first.
  // One for each recipient, in their order, such as "first mail to this address; origin unknown".
  std::vector<std::string> remarks;
};

// Whether the topmost Authentication-Results header gives a DMARC pass for that very domain, and
// no other DMARC result. The domain is in lower case.
bool passed_dmarc(Views authentication_results, std::string_view domain);

// For the owner's eyes alone: the result names mail and addresses outside the token's scope.
Assessment assess(const SendFacts& facts);

}  // namespace postern::policy
