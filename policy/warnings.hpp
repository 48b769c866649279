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

#include <memory>
#include "policy/values/severity.hpp"
#include "policy/values/time.hpp"

namespace postern::policy {

using Views = std::span<const std::string_view>;

// A mail in the owner's mailbox, or something else that an agent was shown.
struct SeenMail {
  // `owner` is a memory, or the owner's words to an agent. Its subject says which.
  enum class Kind { mail, event, answer, owner };
  std::string_view id;  // Only compared, to tell whether two of these are the same mail.
  // An event's organizer, who is nobody for an event of the owner's. An answer's service.
  std::string_view from;
  Views addresses;  // Everyone on it: From, To, Cc and Bcc. Not Reply-To, which got no copy.
  std::string_view subject;
  Time date;              // As its sender gives it, and as the owner's clock showed it.
  std::string_view text;  // As far as the token read it; empty if it saw the headers alone.
  Time arrived;           // By its server's clock.
  Kind kind = Kind::mail;
};

struct OutgoingRecipient {
  std::string_view address;
  std::string_view name;  // The display name, if it has one.
  bool known = false;     // The owner has written to them.
  bool on_event = false;  // They are on the calendar event that this changes.
  bool answered = false;  // A mail that an agent wrote has gone to them.
};

struct OutgoingAttachment {
  std::string_view filename;
  std::optional<SeenMail> source;  // Unset: the agent supplied the bytes. `text` is not used.
  std::string_view text;           // Its content, as far as that is text.
  bool by_owner = false;           // The owner attached it in an edit.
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
  std::string_view auth_server;  // See passed_dmarc().
  std::string_view hidden_text;  // What a person would not see of it.
  Views omissions;               // What a forward lacks of it, such as "the file 'plan.pdf'".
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
  Views known_addresses;     // Those the owner has written to, in any order,
  Views answered_addresses;  // and those to whom only agents' mail has gone.
  std::optional<OriginalMail> original;
  std::span<const SeenMail> shown;         // What this token was shown, oldest first.
  std::span<const SeenMail> link_sources;  // Other mail that has the same links.
  std::span<const RecentSend> recent_sends;
  std::span<const SeenMail> newer_in_thread;  // Those that came after it. `text` is not used.
};

struct Warning {
  Severity level = Severity::note;
  std::string code;  // Stable, such as "lookalike".
  std::string text;  // One sentence of plain text, which may quote strangers. Escape it to show it.
  std::string
      about;  // Set where the text changes with the time, to tell a new warning from an old.
  bool operator==(const Warning&) const = default;
};

struct Assessment {
  std::vector<Warning> warnings;  // Worst first.
  // One for each recipient, in their order, such as "first mail to this address; origin unknown".
  // Empty for one to whom the owner has written.
  std::vector<std::string> remarks;
};

// Whether the owner's own server gives a DMARC pass for that very domain, and no header reports a
// DMARC failure. `auth_server` is the id under which that server writes Authentication-Results,
// such as mx.example.org or *.example.org; without one, nothing passes. Both are in lower case.
bool passed_dmarc(Views authentication_results, std::string_view auth_server,
                  std::string_view domain);
// The same, of a DKIM signature by that domain.
bool passed_dkim(Views authentication_results, std::string_view auth_server,
                 std::string_view signer);

// For the owner's eyes alone: the result names mail and addresses outside the token's scope.
Assessment assess(const SendFacts& facts);

// Only those of its warnings that later mail can bring: a duplicate, a thread that has moved on.
std::vector<Warning> later_warnings(const SendFacts& facts);

// Lets a read history of any length be compared with a mail, by keeping only what bears on it.
class Sieve {
 public:
  // The mail must outlive this.
  explicit Sieve(const OutgoingMail& mail);
  ~Sieve();

  // The parts of a source's text that assess() could speak of, or nothing if it can do without the
  // source. Sources are given oldest first.
  std::optional<std::string> sift(const SeenMail& source);

 private:
  struct Sought;
  std::unique_ptr<Sought> sought_;
};

}  // namespace postern::policy
