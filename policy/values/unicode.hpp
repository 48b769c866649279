// UTF-8, and the characters that a reader cannot see.
#pragma once

#include <string>
#include <string_view>

namespace postern {

constexpr char32_t kReplacementCharacter = 0xFFFD;

// Takes the first character off `text`, which must not be empty. A bad byte gives U+FFFD.
char32_t take_character(std::string_view& text);
void append_character(std::string& out, char32_t c);
bool is_utf8(std::string_view text);
// The text with each bad byte replaced by U+FFFD.
std::string repair_utf8(std::string_view text);
// At most `bytes` bytes from the start, never ending inside a character.
std::string_view utf8_prefix(std::string_view text, std::size_t bytes);

// Control characters (line breaks and tabs too), direction marks, and whatever has no glyph.
bool is_invisible(char32_t c);
// Writes each invisible character that is not in `keep` as ⟨U+XXXX⟩.
std::string reveal_invisible(std::string_view text, std::string_view keep = "\n\t");

}  // namespace postern
