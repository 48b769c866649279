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
// Full-width, Arabic, Devanagari, Bengali and Thai digits count.
// Plain words are skipped unless `words` is set.
bool next_token(std::string_view text, std::size_t& at, std::size_t limit, bool words,
                Token& token);

constexpr std::string_view kPasswordSymbols = "!$%^&*+=?@#";

enum class Form { none, letters, mixed, digits };
Form form_of(const Token& token);

// Whether the marks that touch it make it a price, a date, a file name or part of a longer number.
bool is_part_of_something(std::string_view text, Span span);
bool is_amount_or_year(const Reading& reading, const Token& token);
// Whether a text ends as one does that goes on to name a value.
bool announces(std::string_view gap);

// The next run of visible ASCII, without the quotes around it or the full stop after it.
Span value_at(std::string_view text, std::size_t at);
// Whether it is a mail address, a host or a file's name.
bool is_address(std::string_view value);
// Whether its letters have too few vowels to be a word.
bool is_unpronounceable(std::string_view value);
// Whether it has small letters, and capitals or symbols where no word has them.
bool is_scrambled(std::string_view value);

}  // namespace postern::policy::secrets
