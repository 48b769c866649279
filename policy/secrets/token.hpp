// Runs of letters and digits, grouped as people write codes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/secrets/reading.hpp"

namespace postern::policy::secrets {

struct Token {
  Span span;
  std::vector<Span> groups;  // Empty if there is only one.
  std::string plain;         // In ASCII, without the gaps.
  std::string pattern;       // The size of each group, as a digit: "33" for 123-456.
  std::size_t digits = 0;
  std::size_t lower = 0;
};

// Reads the first token that starts at or after `at` and before `limit`, and moves `at` past it.
// Full-width, Arabic and Devanagari digits count. Plain words are skipped unless `words` is set.
bool next_token(std::string_view text, std::size_t& at, std::size_t limit, bool words,
                Token& token);

}  // namespace postern::policy::secrets
