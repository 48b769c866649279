// A mail as plain values. Every string is valid UTF-8 unless it is called bytes.
#pragma once

#include "policy/values/address.hpp"
#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern::mime {

struct Attachment {
  std::string id;  // Its place in the MIME tree: the same in a skeleton and in the whole message.
  std::string filename;
  std::string content_type;
  std::uint64_t size = 0;  // Decoded bytes.
  // Decoration that the HTML shows, such as a signature's logo. Known only within a Message.
  bool embedded = false;
  std::string content_id;  // By which the HTML can show it. Without its angle brackets.
};

// What a mail says of leaving its list (RFC 2369 and RFC 8058). None of it is verified.
struct Unsubscribe {
  Strings uris;            // The preferred first. None if the header is repeated.
  bool one_click = false;  // It has one List-Unsubscribe-Post, with the prescribed value.
  Strings signers;         // The domains of the DKIM signatures that name both headers.
};

// What a report says could not be delivered (RFC 3464). Anyone can write one.
struct Bounce {
  Strings message_ids;  // Any of them may be the returned mail's.
  Strings failures;  // Each an address in lower case, a space, and a status such as 5.1.1 or none.
};

struct Message {
  std::vector<Contact> from, reply_to, to, cc, bcc;
  std::string subject;
  std::optional<Time> date;
  std::string message_id;  // With its angle brackets, like the references. May be empty.
  Strings references;      // Ancestors, oldest first: References, then In-Reply-To if it is new.
  std::string text;        // With "\n" line ends.
  Strings notes;           // Sentences for the reader: what was left out, that it is encrypted.
  std::vector<Attachment> attachments;
  Strings authentication_results;  // Those headers, unfolded, topmost first.
  bool automatic = false;          // A bounce, list mail or an automatic answer (RFC 3834).
  std::string unreadable;          // Why there is no text. The header's fields may still be set.
  std::string hidden_text;  // The start of what a person would not see. No agent is given it.
  // Outlook's Thread-Index in lower-case hex: 22 bytes for the first mail, then 5 for each reply.
  std::string thread_index;
  bool bulk = false;                 // From a list, or sent to many.
  std::vector<Contact> followup_to;  // Mail-Followup-To.
  Strings delivered_to;              // The addresses in Delivered-To and its like, topmost first.
  Unsubscribe unsubscribe;           // No agent is given it.
  Bounce bounce;
  bool has_html = false;
  Strings remote;  // What its HTML would load. Only in a verbatim reading.
};

struct AttachmentContent {
  Attachment about;
  std::string bytes;
  std::optional<std::string> text;  // For text, HTML, calendar, attached mail and PDF.
  Strings notes;
};

// Asked for as an attachment, this id gives the bytes of the message's HTML, in UTF-8.
constexpr std::string_view kHtmlBody = "html";

}  // namespace postern::mime
