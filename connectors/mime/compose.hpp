// Builds outgoing mail from typed fields. No caller supplies a raw header.
#pragma once

#include "policy/values/address.hpp"
#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern::mime {

struct File {
  std::string filename;
  std::string content_type;
  std::string bytes;
  std::string content_id;  // If the HTML shows the file by it, the file goes beside the HTML.
};

struct Outgoing {
  Person from;
  std::vector<Person> to, cc;
  std::string subject;
  std::string text;  // Any line ends.
  std::vector<File> files;
  Strings references;  // Oldest first. The last is also In-Reply-To.
  // An iMIP message (RFC 6047) has this as the text's alternative, and no files.
  std::string calendar;
  std::string calendar_method;
  std::string_view id_prefix;  // For its Message-ID.
  std::string html;            // The alternative to the text, if it has one.
};

struct Composed {
  std::string message_id;  // Random, with its angle brackets.
  std::string bytes;       // CRLF line ends, no line over 998 bytes, and no Date.
};

// Refuses, naming the field, a line break or control character in a header field and text that is
// not UTF-8. Safe for many threads.
Result<Composed> compose(const Outgoing& mail);

// The composed bytes with their Date: what goes to the server.
std::string stamp(std::string_view composed, Time date);
// The owner's own copy, for Sent or Drafts: stamped, with any Bcc, and with an X-Postern-Agent
// header if `agent` is not empty. Throws Error for a name that compose() would refuse.
std::string own_copy(std::string_view composed, Time date, const std::vector<Person>& bcc,
                     std::string_view agent);

}  // namespace postern::mime
