// Finds where a thread's texts quote each other. The texts are strangers' mail, so a passage goes
// only if its words stand in an earlier text: an altered or invented quotation stays in view.
#include <array>
#include <cstring>

#include "connectors/mime/reply.hpp"

namespace postern::mime {
namespace {

using Lines = std::span<const std::string_view>;

// Bounds the searching for one thread, in bytes. Beyond it, quotations stay.
constexpr std::int64_t kSearchBudget = std::int64_t{256} << 20;

bool is_quoted(std::string_view line) { return line.starts_with('>'); }
bool is_blank(std::string_view line) { return trim(line).empty(); }
std::string_view unquoted(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of("> \t"), line.size()));
}

// What is left of a passage however it is wrapped and quoted: its words, each between spaces.
std::string words_of(Lines lines) {
  std::string out = " ";
  for (const auto line : lines) {
    for (const char c : unquoted(line)) {
      const bool space = c == ' ' || c == '\t' || c == '\r';
      if (!space || out.back() != ' ') out += space ? ' ' : c;
    }
    if (out.back() != ' ') out += ' ';
  }
  return out;
}

class EarlierTexts {
 public:
  void add(Lines lines) { texts_.push_back(words_of(lines)); }

  bool hold(Lines passage) {
    const auto words = words_of(passage);
    if (words.size() == 1) return false;
    return std::any_of(texts_.rbegin(), texts_.rend(), [&](const std::string& text) {
      budget_ -= static_cast<std::int64_t>(text.size());
      return budget_ > 0 && memmem(text.data(), text.size(), words.data(), words.size()) != nullptr;
    });
  }

 private:
  Strings texts_;
  std::int64_t budget_ = kSearchBudget;
};

// "On …, Ada wrote:". In other languages it is known by its address and its colon.
bool is_attribution(std::string_view line) {
  line = trim(line);
  return line.ends_with(':') && line.size() < 300 &&
         (line.ends_with("wrote:") || line.ends_with("writes:") || line.ends_with("a écrit :") ||
          (line.starts_with("Am ") && line.find(" schrieb ") != std::string_view::npos) ||
          (contains(line, '@') && contains(line, '<')));
}

void drop_blank_end(std::vector<std::string_view>& kept) {
  while (!kept.empty() && is_blank(kept.back())) kept.pop_back();
}

void drop_attribution(std::vector<std::string_view>& kept) {
  drop_blank_end(kept);
  if (kept.empty() || !is_attribution(kept.back())) return;
  const bool wrapped = kept.size() > 1 && !kept.back().starts_with("On ") &&
                       kept[kept.size() - 2].starts_with("On ") &&
                       kept[kept.size() - 2].find(" at ") != std::string_view::npos;
  kept.resize(kept.size() - (wrapped ? 2 : 1));
  drop_blank_end(kept);
}

bool is_summary_line(std::string_view line) {
  const auto colon = std::min(line.find(':'), line.find("："));
  return colon > 0 && colon <= 16;
}

// Outlook quotes without marks, below a summary such as "From: …", "Sent: …", "Subject: …".
// The length of the summary that starts at the first line, or 0.
std::size_t summary_length(Lines lines) {
  constexpr std::array<std::string_view, 8> kFrom = {
      "From:", "Von:", "De:", "De :", "Van:", "Da:", "Från:", "发件人"};
  if (std::ranges::none_of(kFrom, [&](auto s) { return lines[0].starts_with(s); })) return 0;
  std::size_t length = 0;
  while (length < std::min<std::size_t>(lines.size(), 7) && is_summary_line(lines[length]))
    ++length;
  return length >= 3 ? length : 0;
}

// "-----Original Message-----", or a rule.
bool is_divider(std::string_view line) {
  return line.starts_with("---") || line.starts_with("___");
}

// The text without its repeats, if it has any.
std::optional<std::string> shortened(Lines lines, EarlierTexts& earlier) {
  std::vector<std::string_view> kept;
  bool changed = false;
  while (!lines.empty()) {
    if (const auto summary = summary_length(lines);
        summary > 0 && earlier.hold(lines.subspan(summary))) {
      drop_blank_end(kept);
      if (!kept.empty() && is_divider(kept.back())) kept.pop_back();
      changed = true;
      break;
    }
    const auto end = std::ranges::find_if_not(lines, is_quoted);
    const auto passage = lines.first(std::max<std::size_t>(1, end - lines.begin()));
    lines = lines.subspan(passage.size());
    if (is_quoted(passage[0]) && earlier.hold(passage)) {
      drop_attribution(kept);
      changed = true;
    } else {
      kept.insert(kept.end(), passage.begin(), passage.end());
    }
  }
  if (!changed) return std::nullopt;
  drop_blank_end(kept);
  std::string out;
  for (const auto line : kept) {
    if (!out.empty() || !is_blank(line)) out.append(line) += '\n';
  }
  return out;
}

}  // namespace

std::vector<bool> drop_repeated_quotes(std::span<std::string> texts) {
  std::vector<bool> changed;
  EarlierTexts earlier;
  for (auto& text : texts) {
    const auto lines = split(text, '\n');
    auto shorter = shortened(lines, earlier);
    if (&text != &texts.back()) earlier.add(lines);
    changed.push_back(shorter.has_value());
    if (shorter) text = std::move(*shorter);
  }
  return changed;
}

}  // namespace postern::mime
