// A grant as it was written, before it is checked. TOML and JSON both become this, so that one
// validator serves both.
#pragma once

#include "policy/grant.hpp"

namespace postern::policy {

struct GrantNode {
  enum class Kind { other, text, integer, boolean, list, table };
  // No grant nests this deep; whatever does is left as `other`.
  static constexpr int kMaxDepth = 8;

  Kind kind = Kind::other;
  std::string key;       // In its table.
  std::size_t line = 0;  // Zero in JSON.
  std::string text;
  std::int64_t number = 0;  // An integer, or a boolean as 0 or 1.
  std::vector<GrantNode> children;
};

Result<Grant> check_grant(const GrantNode& root);
Error error_at_line(std::size_t line, std::string_view message);

}  // namespace postern::policy
