// The text is a stranger's. Characters without a glyph can carry instructions that a model reads
// and its owner does not, or split a word so that a filter misses it.
#include "connectors/mime/reader/text/visible.hpp"

#include <utility>

#include "connectors/mime/wire/wire.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime {
namespace {

constexpr char32_t kNonJoiner = 0x200C;
constexpr char32_t kJoiner = 0x200D;
constexpr char32_t kEmojiStyle = 0xFE0F;
constexpr char32_t kBlackFlag = 0x1F3F4;

bool within(char32_t c, char32_t first, char32_t last) { return c >= first && c <= last; }

bool is_pictograph(char32_t c) {
  return within(c, 0x1F000, 0x1FAFF) || within(c, 0x2100, 0x2BFF) || c == 0xA9 || c == 0xAE ||
         c == 0x203C || c == 0x2049 || c == 0x3030 || c == 0x303D || c == 0x3297 || c == 0x3299;
}

// Arabic and its kin, the scripts of India and South-East Asia, and Mongolian.
bool needs_joiners(char32_t c) {
  const bool digit = within(c, 0x660, 0x669) || within(c, 0x6F0, 0x6F9);
  return !digit && (within(c, 0x600, 0xDFF) || within(c, 0xF00, 0x109F) ||
                    within(c, 0x1780, 0x18AF) || within(c, 0xFB50, 0xFDFF));
}

bool is_ideograph(char32_t c) { return within(c, 0x3400, 0x9FFF) || within(c, 0x20000, 0x323AF); }

// Whether the invisible `c` shapes its neighbours. As `before` may not be invisible itself, no run
// of such characters can carry a message.
bool is_needed(char32_t before, char32_t c, std::string_view rest) {
  const char32_t after = rest.empty() ? 0 : take_character(rest);
  if (c == kJoiner && is_pictograph(after) && (is_pictograph(before) || before == kEmojiStyle)) {
    return true;
  }
  if (is_invisible(before)) return false;
  if (c == kJoiner || c == kNonJoiner) return needs_joiners(before);
  if (c == kEmojiStyle || c == 0xFE0E) return is_pictograph(before) || after == 0x20E3;
  if (within(c, 0x180B, 0x180F)) return within(before, 0x1820, 0x18AF);
  if (within(c, 0xE0100, 0xE011F)) return is_ideograph(before);
  // Arabic signs that span the digits after them.
  return (within(c, 0x600, 0x605) || c == 0x6DD) && within(after, 0x660, 0x6F9);
}

// The tag characters after a black flag that make it England's, Scotland's or Wales's.
std::string_view flag_tags(std::string_view rest) {
  for (const std::string_view region : {"gbeng\x7F", "gbsct\x7F", "gbwls\x7F"}) {
    std::string tags;
    for (const char c : region) append_character(tags, 0xE0000 + static_cast<char32_t>(c));
    if (rest.starts_with(tags)) return rest.substr(0, tags.size());
  }
  return {};
}

bool is_line_break(char32_t c) {
  return c == '\r' || c == '\f' || c == '\v' || c == 0x85 || c == 0x2028 || c == 0x2029;
}

// Marks that ordinary programs scatter: not worth a note.
bool is_harmless(char32_t c) { return c == 0xAD || c == 0xFEFF || c == 0x200E || c == 0x200F; }

bool is_plain(char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; }

}  // namespace

void Notes::add_hidden(std::string_view text) {
  constexpr std::size_t kMostKept = 4000;
  text = trim(text);
  if (text.empty() || hidden_.size() >= kMostKept) return;
  hidden_ += cat(hidden_.empty() ? "" : "\n", utf8_prefix(text, kMostKept));
}

std::string visible_text(std::string_view text, Notes& notes) {
  std::string out;
  out.reserve(text.size());
  char32_t before = 0;
  bool hidden = false;
  std::string tagged;  // Tag characters spell out ASCII.
  while (!text.empty()) {
    std::size_t plain = 0;
    while (plain < text.size() && is_plain(text[plain])) ++plain;
    if (plain > 0) {
      out.append(text.data(), plain);
      before = static_cast<char32_t>(out.back());
      text.remove_prefix(plain);
      continue;
    }
    const char32_t c = take_character(text);
    if (is_line_break(c)) {
      if (c != '\r' || (!text.starts_with('\n') && !text.starts_with("\r\n"))) out += '\n';
    } else if (!is_invisible(c) || is_needed(before, c, text)) {
      append_character(out, c);
    } else {
      hidden = hidden || !is_harmless(c);
      if (within(c, 0xE0020, 0xE007E)) tagged += static_cast<char>(c - 0xE0000);
      before = 0;
      continue;
    }
    if (c == kBlackFlag) {
      const auto tags = flag_tags(text);
      out += tags;
      text.remove_prefix(tags.size());
    }
    before = c;
  }
  if (hidden) notes.add("Invisible characters were left out.");
  notes.add_hidden(tagged);
  return out;
}

std::string visible_line(std::string_view text, std::size_t bytes, Notes& notes) {
  auto line = visible_text(text, notes);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  const auto whole = trim(line);
  if (whole.size() <= bytes) return std::string(whole);
  constexpr std::string_view kCut = "…";
  return cat(utf8_prefix(whole, bytes - kCut.size()), kCut);
}

void cut_long_text(std::string& text, Notes& notes) {
  if (text.size() <= wire::kLongestText) return;
  text.resize(utf8_prefix(text, wire::kLongestText).size());
  notes.add(cat("The text is cut after ", wire::kLongestText >> 20, " MiB."));
}

std::string unflow(std::string_view text, bool delete_space) {
  std::string out;
  bool flowing = false;
  std::size_t last_depth = 0;
  bool first = true;
  for (auto line : split(text, '\n')) {
    const auto depth = std::min(line.find_first_not_of('>'), line.size());
    line.remove_prefix(depth);
    // Section 4.4: the sender stuffs a space in front of a line.
    if (line.starts_with(' ')) line.remove_prefix(1);
    const bool signature = line == "-- ";
    if (!flowing || depth != last_depth || signature) {
      if (!std::exchange(first, false)) out += '\n';
      out.append(depth, '>');
      if (depth > 0 && !line.empty()) out += ' ';
    }
    flowing = line.ends_with(' ') && !signature;
    if (flowing && delete_space) line.remove_suffix(1);
    out += line;
    last_depth = depth;
  }
  return out;
}

// RFC 5545 section 3.1.
std::string unfold_calendar(std::string_view bytes) {
  std::string out;
  for (auto line : split(bytes, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool continues = line.starts_with(' ') || line.starts_with('\t');
    if (!continues && !out.empty()) out += '\n';
    out += line.substr(continues ? 1 : 0);
  }
  return out;
}

}  // namespace postern::mime
