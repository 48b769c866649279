// What the gateway and its parsing workers say to each other. Both ends are one build on one
// machine, so numbers travel in the machine's own order.
//
// A worker first sends kReady. Each request is a RequestHead, an attachment's id and a message.
// Each answer is its length in 8 bytes and an encoded value.
#pragma once

#include "connectors/mime/wire/message.hpp"

namespace postern::mime::wire {

// A worker sends this once it is confined. The digit changes with the protocol.
constexpr std::string_view kReady = "postern-parser 3";
// Longer text is cut, with a note.
constexpr std::size_t kLongestText = std::size_t{8} << 20;
constexpr std::size_t kLongestHeader = std::size_t{512} << 10;
// The type that a file has once it is known to be one of Outlook's messages.
constexpr std::string_view kOutlookType = "application/vnd.ms-outlook";

enum class Task : std::uint64_t {
  clean,
  skeleton,
  verbatim,
  header,  // The header's fields alone, of a message that cannot be read whole.
  attachment,
  attachment_with_text,
  pdf,
  calendar,
  office,  // The answer's bytes are a MIME entity if the file is a mail whose body is HTML.
  picture,
  pdf_page,  // Its number stands in the place of the id.
};

struct RequestHead {
  Task task = Task::clean;
  std::int32_t parts = 0;
  std::int32_t depth = 0;
  std::uint64_t id_size = 0;
  std::uint64_t message_size = 0;
};

struct AttachmentAnswer {
  bool found = false;
  std::string unreadable;
  AttachmentContent content;
  bool is_calendar = false;  // Its text is unfolded iCalendar.
};

// With the length in front.
std::string encode(const Message& message);
std::string encode(const AttachmentAnswer& answer);

// Without the length. A stranger's mail may have taken the worker over, so these give nothing
// unless the answer is complete, within bounds and UTF-8, with no line break in a one-line field.
std::optional<Message> decode_message(std::string_view bytes);
std::optional<AttachmentAnswer> decode_attachment(std::string bytes);

}  // namespace postern::mime::wire
