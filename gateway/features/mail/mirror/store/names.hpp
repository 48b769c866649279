// An account's ids. They are keyed, so they say nothing of the mail and outlast a rebuild.
#pragma once

#include "connectors/mailbox.hpp"

namespace postern::mirror {

// A Message-ID, hashed.
using Node = std::int64_t;

class Names {
 public:
  explicit Names(std::string key) : key_(std::move(key)) {}

  std::string message_id(const connectors::Fetched& fetched) const;
  Node node(std::string_view message_id) const;
  // Hex digits that only the holder of the key can make for that text.
  std::string tag(std::string_view text) const;

 private:
  std::string key_;
};

std::string thread_id(Node root);
std::optional<Node> thread_root(std::string_view thread_id);

bool is_message_id(std::string_view text);

// The bytes before the first empty line.
std::string_view header_block(std::string_view bytes);

}  // namespace postern::mirror
