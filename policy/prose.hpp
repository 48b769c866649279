// Finds things in running text, which comes from strangers and from agents.
#pragma once

#include <cstddef>
#include <string_view>

namespace postern::policy {

constexpr bool is_digit(char32_t c) { return c - U'0' < 10; }
constexpr bool is_upper(char32_t c) { return c - U'A' < 26; }
constexpr bool is_lower(char32_t c) { return c - U'a' < 26; }
constexpr bool is_letter(char32_t c) { return is_upper(c) || is_lower(c); }
constexpr bool is_alphanumeric(char32_t c) { return is_letter(c) || is_digit(c); }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

// The byte at a position, or zero outside the text. Position -1 is outside.
constexpr unsigned char byte_at(std::string_view text, std::size_t at) {
  return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
}

// Whether `word` is an item of a list with `separator` between its items.
bool is_one_of(std::string_view word, std::string_view list, char separator = ' ');

// The web links of a text, in order: those with a scheme, and those that start with "www.".
class LinkFinder {
 public:
  explicit LinkFinder(std::string_view text);
  // A view into the text, without the punctuation that follows it. Empty after the last.
  std::string_view next();

 private:
  std::size_t find_scheme(std::size_t from) const;
  std::size_t find_www(std::size_t from) const;

  std::string_view text_;
  std::size_t scheme_;
  std::size_t www_;
};

std::string_view without_scheme(std::string_view link);

}  // namespace postern::policy
