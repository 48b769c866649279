// The agent supplies the bytes. Only whole, well-formed sequences (ECMA-48, section 5) go on, so a
// terminal cannot read them otherwise than this does.
#include "gateway/features/runs/sandbox/screen.hpp"

#include <utility>

#include "policy/values/unicode.hpp"

namespace postern::sandbox {
namespace {

constexpr char kEscape = '\x1b';
constexpr std::size_t kLongestSequence = 128;

// The main screen, without margins or a keyboard protocol; wrapping and a cursor; no mouse, focus
// or paste reports; ASCII; no colours.
constexpr std::string_view kReset =
    "\x1b[?1047l\x1b"
    "7\x1b[?69l\x1b[r\x1b[<99u\x1b"
    "8\x1b[?7;25h\x1b[?1;1000;1002;1003;1004;1006;2004;2026l\x1b[4l\x1b(B\x0f\x1b[0m";

bool is_among(char32_t c, std::u32string_view set) { return set.find(c) != set.npos; }

// How many bytes at the end begin a character that they do not finish.
std::size_t unfinished(std::string_view bytes) {
  for (std::size_t count = 1; count <= 3 && count <= bytes.size(); ++count) {
    const auto byte = static_cast<unsigned char>(bytes[bytes.size() - count]);
    if (byte < 0x80) break;
    if (byte >= 0xC0) return count < (byte >= 0xF0 ? 4U : byte >= 0xE0 ? 3U : 2U) ? count : 0;
  }
  return 0;
}

}  // namespace

std::string ScreenFilter::pass(std::string_view bytes) {
  held_ += bytes;
  const bool plain = mode_ == Mode::plain;
  const auto whole = held_.size() - (plain && held_.ends_with('\r') ? 1 : unfinished(held_));
  std::string out;
  for (auto rest = std::string_view(held_).substr(0, whole); !rest.empty();) {
    const auto c = take_character(rest);
    if (!plain) draw(c, out);
    if (plain && (c != '\r' || !rest.starts_with('\n'))) append_character(out, c);
  }
  held_.erase(0, whole);
  return plain ? reveal_invisible(out) : out;
}

std::string ScreenFilter::finish() {
  return reveal_invisible(repair_utf8(std::exchange(held_, ""))) +
         std::string(has_drawn_ ? kReset : "");
}

void ScreenFilter::draw(char32_t c, std::string& out) {
  if (c == kEscape) {
    in_string_ = false;
    sequence_ = kEscape;
  } else if (in_string_) {
    in_string_ = !is_among(c, U"\a\x18\x1a\x9c");
  } else if (!sequence_.empty()) {
    continue_sequence(c, out);
  } else if (is_among(c, U"\a\b\t\n\v\f\r\x0e\x0f") || (c >= ' ' && c < 0x7F) || c >= 0xA0) {
    has_drawn_ = has_drawn_ || c == 0x0E;
    append_character(out, c);
  }
}

void ScreenFilter::continue_sequence(char32_t c, std::string& out) {
  auto sequence = std::exchange(sequence_, "");
  if (c < ' ' || c > '~' || sequence.size() > kLongestSequence) return;
  const bool first = sequence.size() == 1;
  const bool control = !first && sequence[1] == '[';
  // Strings set the clipboard, the title, links and the palette, and in some terminals name files.
  in_string_ = first && is_among(c, U"]PX^_k");
  sequence += static_cast<char>(c);
  if (c < (control ? '@' : '0') || (first && c == '[')) {
    sequence_ = std::move(sequence);
    return;
  }
  // Window operations and printing; other encodings; the end of a string.
  const bool barred = control ? is_among(c, U"ti") : is_among(sequence[1], U"% \\");
  if (in_string_ || barred) return;
  has_drawn_ = true;
  out += sequence;
}

}  // namespace postern::sandbox
