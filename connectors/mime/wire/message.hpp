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
