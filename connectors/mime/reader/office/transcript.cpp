// The formats are a stranger's, who may hide words from the owner that are meant for the model.
#include "connectors/mime/reader/office/transcript.hpp"

#include <array>
#include <charconv>
#include <utility>

#include "connectors/mime/wire/wire.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime::office {
namespace {

// As for HTML.
constexpr double kSmallestPoints = 2.25;
constexpr int kLeastContrast = 16;

int channel(Rgb colour, int shift) { return static_cast<int>(colour >> shift & 0xFF); }

bool blends_in(const Format& format) {
  return format.colour && std::ranges::all_of(std::array{0, 8, 16}, [&](int shift) {
           return std::abs(channel(*format.colour, shift) - channel(format.background, shift)) <
                  kLeastContrast;
         });
}

std::pair<std::string_view, std::string_view> marks_of(const Format& format) {
  if (format.struck) return {"~~", "~~"};
  if (format.raised) return {"^{", "}"};
  if (format.lowered) return {"_{", "}"};
  return {};
}

}  // namespace

std::optional<Rgb> parse_rgb(std::string_view text) {
  if (text.size() < 6 || text.size() > 8) return std::nullopt;
  Rgb colour = 0;
  const auto* end = text.data() + text.size();
  if (std::from_chars(end - 6, end, colour, 16).ptr != end) return std::nullopt;
  return colour;
}

Rgb adjusted(Rgb colour, double scale, double lift) {
  Rgb out = 0;
  for (const int shift : {0, 8, 16}) {
    const double value = channel(colour, shift) * scale + 255 * lift;
    out |= static_cast<Rgb>(value > 0 ? std::min(value, 255.0) : 0) << shift;
  }
  return out;
}

void Transcript::spend(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ > wire::kLongestText) throw Full();
}

void Transcript::append(std::string& line, std::string_view text, const Format& format) {
  spend(text.size());
  if (trim(text).empty()) {
    if (!format.hidden) line += text;
    return;
  }
  const bool faint = blends_in(format);
  if (format.hidden || format.points < kSmallestPoints || (faint && !format.backdrop))
    return notes.add(kHiddenText);
  if (faint) {
    notes.add(
        "Some text has the colour of the page. A person sees it only if a picture or a shape lies "
        "behind it.");
  }
  const auto [opening, closing] = marks_of(format);
  // Programs split a phrase into runs at will.
  if (std::exchange(last_opening_, opening) == opening && line.ends_with(closing)) {
    line.resize(line.size() - closing.size());
  } else {
    line += opening;
  }
  line.append(text).append(closing);
}

void Transcript::append_target(std::string& line, std::string_view target) {
  spend(target.size());
  const bool outside = target.find(':') != npos;
  if (target.starts_with("mailto:")) target.remove_prefix(7);
  if (outside && !trim(line).ends_with(target)) line += cat(" <", target, '>');
}

void Transcript::add(std::string_view lines) {
  if (lines.empty()) return;
  if (!heading_.empty()) text_ += cat(text_.empty() ? "" : "\n", std::exchange(heading_, {}), '\n');
  text_ += lines;
  if (text_.size() > wire::kLongestText) throw Full();
}

std::string Transcript::finish() {
  auto text = visible_text(repair_utf8(text_), notes);
  cut_long_text(text, notes);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string as_line(std::string_view text) {
  text = trim(text);
  return text.empty() ? "" : cat(text, '\n');
}

std::string as_row(const Strings& cells) {
  auto count = cells.size();
  while (count > 0 && trim(cells[count - 1]).empty()) --count;
  std::string row;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) row += " | ";
    for (const char c : trim(cells[i])) {
      if (c == '|') row += '\\';
      row += c == '\n' || c == '\r' || c == '\t' ? ' ' : c;
    }
  }
  return count == 0 ? "" : row + '\n';
}

std::string numeral(int number, char style) {
  if (number < 1 || number > 3999) return cat(number);
  if (style == 'a' || style == 'A') {
    return std::string(static_cast<std::size_t>(number + 25) / 26,
                       static_cast<char>(style + (number - 1) % 26));
  }
  if (style != 'i' && style != 'I') return cat(number);
  constexpr auto kRoman = std::to_array<std::pair<int, std::string_view>>({{1000, "M"},
                                                                           {900, "CM"},
                                                                           {500, "D"},
                                                                           {400, "CD"},
                                                                           {100, "C"},
                                                                           {90, "XC"},
                                                                           {50, "L"},
                                                                           {40, "XL"},
                                                                           {10, "X"},
                                                                           {9, "IX"},
                                                                           {5, "V"},
                                                                           {4, "IV"},
                                                                           {1, "I"}});
  std::string out;
  for (const auto& [value, letters] : kRoman) {
    for (; number >= value; number -= value) out += letters;
  }
  return style == 'i' ? lower(out) : out;
}

}  // namespace postern::mime::office
