#include "policy/values/unicode.hpp"

#include <utf8proc.h>

#include <array>
#include <cstdio>

namespace postern {
namespace {

// The length of the character at the start of `text`, or a negative number if it is malformed.
utf8proc_ssize_t decode(std::string_view text, utf8proc_int32_t& c) {
  c = static_cast<unsigned char>(text.front());
  if (c < 0x80) return 1;
  return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                          static_cast<utf8proc_ssize_t>(text.size()), &c);
}

}  // namespace

char32_t take_character(std::string_view& text) {
  utf8proc_int32_t c = 0;
  const auto length = decode(text, c);
  text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  return length > 0 ? static_cast<char32_t>(c) : kReplacementCharacter;
}

void append_character(std::string& out, char32_t c) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(c), bytes.data());
  out.append(reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(length));
}

bool is_utf8(std::string_view text) {
  unsigned char all_bits = 0;
  for (const unsigned char c : text) all_bits |= c;
  while (all_bits >= 0x80 && !text.empty()) {
    utf8proc_int32_t c = 0;
    const auto length = decode(text, c);
    if (length <= 0) return false;
    text.remove_prefix(static_cast<std::size_t>(length));
  }
  return true;
}

std::string repair_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  std::string out;
  while (!text.empty()) append_character(out, take_character(text));
  return out;
}

std::string_view utf8_prefix(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

bool is_invisible(char32_t c) {
  if (c < 0x80) return c < 0x20 || c == 0x7F;
  const auto* property = utf8proc_get_property(static_cast<utf8proc_int32_t>(c));
  switch (property->category) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
      return true;
    default:
      // U+2800 is the empty Braille cell; the last range is ignorable though mostly unassigned.
      return property->ignorable != 0 || c == 0x2800 || (c >= 0xE0000 && c <= 0xE0FFF);
  }
}

std::string reveal_invisible(std::string_view text, std::string_view keep) {
  std::string out;
  while (!text.empty()) {
    const char32_t c = take_character(text);
    const bool kept = c < 0x80 && keep.find(static_cast<char>(c)) != std::string_view::npos;
    if (kept || !is_invisible(c)) {
      append_character(out, c);
      continue;
    }
    std::array<char, 24> name{};
    const int length = std::snprintf(name.data(), name.size(), "⟨U+%04X⟩", unsigned{c});
    out.append(name.data(), static_cast<std::size_t>(length));
  }
  return out;
}

}  // namespace postern
