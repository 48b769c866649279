// Reads strangers' mail in confined worker processes, away from the keys.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>

#include "connectors/mime/wire/message.hpp"
#include "connectors/mime/wire/picture.hpp"

namespace postern::mime {

struct ParseLimits {
  std::size_t message_bytes = std::size_t{64} << 20;
  int parts = 1000;
  int depth = 50;
  std::chrono::milliseconds time{5000};  // For one message.
};

enum class Reading {
  clean,     // For the agent: what a person would not see is left out.
  skeleton,  // The same, of a message whose large parts are marked X-Postern-Omitted.
  verbatim,  // For the card of outgoing mail: subject, names and text exactly as the bytes say.
};

struct Source {
  std::string_view bytes;
  Reading reading = Reading::clean;
};

// Safe for many threads. Workers start when needed and end when idle.
class Parser {
 public:
  explicit Parser(ParseLimits limits = {});
  // With the folder that holds the postern-parser programs.
  Parser(ParseLimits limits, std::string worker_folder);
  ~Parser();

  // A parser with workers of its own, each of which reads many PDF or Office files in a row. That
  // is quicker, but one file could take a worker over and speak for the next, so no card may use
  // it.
  Parser for_indexing() const;

  // A message that breaks a limit or kills its worker comes back `unreadable`. Throws Error only
  // if no worker can be started, which says nothing about the message.
  Message parse(Source source);
  // The same for many, without a round trip for each. `each` gets every index once, in any order.
  void parse(std::span<const Source> sources,
             const std::function<void(std::size_t, Message)>& each);

  // `not_found` if the message has no such attachment, `too_large` if it is unreadable.
  Result<AttachmentContent> attachment(std::string_view message, std::string_view id,
                                       bool want_text);

  // An image file, or a page of a PDF that has no text: the first unless one is named. Where there
  // is none, the notes say why.
  Picture picture(std::string_view file, std::optional<int> page = {});

 private:
  class Pool;
  explicit Parser(std::unique_ptr<Pool> pool);

  std::unique_ptr<Pool> pool_;
};

}  // namespace postern::mime
