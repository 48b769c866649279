// Keys and payment card numbers in a text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern::policy {

struct Sensitive {
  enum class Kind { key, card };
  Kind kind;
  std::string_view name;   // Such as "an AWS access key".
  std::string_view value;  // A view into the text.
  std::string hint;        // Enough to find it by, and too little to use.
};

// In the order of the text, without overlaps.
std::vector<Sensitive> find_sensitive(std::string_view text);
// The text with a hint in place of each.
std::string without_sensitive(std::string_view text);

}  // namespace postern::policy
