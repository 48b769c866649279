// Finds where a thread's texts quote each other. The texts are strangers' mail, so a line goes only
// if its words stand in an earlier text, or a mail program wrote it to introduce such lines. An
// altered or invented quotation stays in view.
#include <cstring>
#include <unordered_set>

#include "connectors/mime/introductions.hpp"
#include "connectors/mime/reply.hpp"

namespace postern::mime {
namespace {

// Bounds the searching for one thread, in bytes. Beyond it, quotations stay.
constexpr std::int64_t kSearchBudget = std::int64_t{256} << 20;
// The others are bytes of words.
constexpr std::size_t kLongestBanner = 1000;
constexpr std::size_t kLongestQuestion = 300;
// So much does not agree by chance.
constexpr std::size_t kAnchor = 48;

bool is_quoted(std::string_view line) { return line.starts_with('>'); }
bool is_blank(std::string_view line) { return trim(line).empty(); }

// The line above a signature or a footer.
bool is_separator(std::string_view line) {
  return trim(line) == "--" || (is_divider(line) && !contains(line, '>'));
}

bool ends_sentence(std::string_view line) {
  return is_blank(line) || contains(std::string_view(".?!"), trim(line).back());
}

std::size_t find_words(std::string_view text, std::string_view words) {
  const void* found = memmem(text.data(), text.size(), words.data(), words.size());
  return found == nullptr ? npos : static_cast<const char*>(found) - text.data();
}

// The "<https://…>" that the text starts with, without its brackets. Empty if there is none.
std::string_view link_at(std::string_view text) {
  for (const std::string_view start : {"<http://", "<https://", "<mailto:", "<tel:"}) {
    if (!text.starts_with(start)) continue;
    const auto end = text.find_first_of("<> ", 1);
    if (end != npos && text[end] == '>') return text.substr(1, end - 1);
  }
  return {};
}

// Whether a mail program could have made the link of the words before it.
bool restates(std::string_view link, std::string_view words) {
  link.remove_prefix(link.find(':') + 1);
  if (link.starts_with("//")) link.remove_prefix(2);
  return words.ends_with(link) ||
         (link.ends_with('/') && words.ends_with(link.substr(0, link.size() - 1)));
}

// What is left of a text however it is wrapped, quoted and linked: its words, each between spaces.
class Words {
 public:
  struct Link {
    std::size_t line;
    std::string_view target;
  };

  explicit Words(Lines lines) {
    for (const auto line : lines) {
      add_line(unquoted(line));
      starts_.push_back(words_.size() - 1);
    }
  }

  std::string_view all() const { return words_; }
  // Where the space before the line's words is.
  std::size_t start_of(std::size_t line) const { return starts_[line]; }
  std::string_view between(std::size_t first, std::size_t last) const {
    return all().substr(starts_[first], starts_[last] - starts_[first] + 1);
  }
  // Those that say more than their text does.
  const std::vector<Link>& links() const { return links_; }

 private:
  void add_line(std::string_view line) {
    for (std::size_t at = 0; at < line.size(); ++at) {
      const char c = line[at];
      if (const auto link = c == '<' ? link_at(line.substr(at)) : ""; !link.empty()) {
        const auto before = all().substr(0, words_.size() - (words_.back() == ' ' ? 1 : 0));
        if (!restates(link, before)) links_.push_back({starts_.size() - 1, link});
        if (before.size() > starts_.back()) words_.resize(before.size());
        at += link.size() + 1;
      } else if (c == '\xC2' && line.substr(at).starts_with("\xC2\xA0")) {
        end_word();
        ++at;
      } else if (c == ' ' || c == '\t' || c == '\r') {
        end_word();
      } else {
        words_ += c;
      }
    }
    end_word();
  }

  void end_word() {
    if (words_.back() != ' ') words_ += ' ';
  }

  std::string words_ = " ";
  std::vector<std::size_t> starts_ = {0};
  std::vector<Link> links_;
};

// The words of a passage that stand in an earlier text too.
struct Overlap {
  std::size_t start = 0, size = 0;
  bool opens = false, closes = false;  // They are the first, or the last, of that text.

  bool whole() const { return opens && closes; }
};

// The passage may have a banner before the text's start and a footer behind its end. Any other
// difference is somebody's change.
Overlap overlap_of(std::string_view passage, std::string_view text) {
  const auto head = text.substr(0, kAnchor);
  const auto start = find_words(passage.substr(0, kLongestBanner), head);
  if (start != npos && (start == 0 || head.size() >= kAnchor / 3)) {
    const auto shared = passage.substr(start, text.size());
    if (text.starts_with(shared)) return {start, shared.size(), true, shared.size() == text.size()};
  }
  const auto first = find_words(text, passage.substr(0, kAnchor));
  if (first == npos) return {};
  const auto rest = text.substr(first);
  if (passage.starts_with(rest)) return {0, rest.size(), first == 0, true};
  return find_words(rest, passage) == npos ? Overlap{} : Overlap{0, passage.size()};
}

class EarlierTexts {
 public:
  void add(const Words& words) {
    if (words.all().size() > 1) texts_.emplace_back(words.all());
    for (const auto& link : words.links()) links_.emplace(link.target);
  }

  bool have_link(std::string_view target) const { return links_.contains(std::string(target)); }

  // The longest. A reply mostly quotes the latest text, so the search starts there.
  Overlap overlap(std::string_view passage) {
    Overlap best;
    for (auto text = texts_.rbegin(); text != texts_.rend() && budget_ > 0; ++text) {
      if (passage.size() == 1 || best.size == passage.size()) break;
      if (text->size() <= best.size) continue;
      budget_ -= static_cast<std::int64_t>(text->size() + kLongestBanner);
      const auto found = overlap_of(passage, *text);
      if (found.size > best.size) best = found;
    }
    return best;
  }

 private:
  Strings texts_;
  std::unordered_set<std::string> links_;
  std::int64_t budget_ = kSearchBudget;
};

// Chooses the lines of one text that can go.
class Shortener {
 public:
  Shortener(Lines lines, const Words& words, EarlierTexts& earlier)
      : lines_(lines), words_(words), earlier_(earlier), gone_(lines.size()), news_(lines.size()) {
    for (const auto& link : words.links()) {
      if (!earlier.have_link(link.target)) news_[link.line] = true;
    }
  }

  // The text without its repeats, if it has any.
  std::optional<std::string> shortened() {
    std::vector<Range> quotations;
    auto end = lines_.size();
    for (std::size_t at = 0; at < end; ++at) {
      if (is_quoted(lines_[at])) {
        if (quotations.empty() || next_filled(quotations.back().last) < at) {
          quotations.push_back({at, at});
        }
        quotations.back().last = at + 1;
      } else if (drop_below_summary(at)) {
        end = at;
      }
    }
    for (const auto& each : quotations) drop_quotation(each, quotations.size() > 1, end);
    if (!contains(gone_, true)) return std::nullopt;
    return remainder();
  }

 private:
  struct Range {
    std::size_t first = 0, last = 0;  // Lines, without the last.
  };

  std::size_t next_filled(std::size_t at) const {
    while (at < lines_.size() && is_blank(lines_[at])) ++at;
    return at;
  }
  std::size_t without_blank_end(std::size_t last) const {
    while (last > 0 && is_blank(lines_[last - 1])) --last;
    return last;
  }
  bool has_words(Range range) const { return words_.between(range.first, range.last).size() > 1; }

  // The lines of the passage that lie wholly within the overlap.
  Range lines_of(const Overlap& overlap, Range passage) const {
    const auto start = words_.start_of(passage.first) + overlap.start;
    auto first = passage.first;
    while (words_.start_of(first) < start) ++first;
    auto last = first;
    for (; last < passage.last; ++last) {
      if (words_.start_of(last + 1) >= start + overlap.size) break;
    }
    return {first, last};
  }

  // Whether nothing of the passage is left.
  bool drop(Range repeat, Range passage) {
    bool all = !has_words({passage.first, repeat.first}) && !has_words({repeat.last, passage.last});
    for (auto at = repeat.first; at < repeat.last; ++at) {
      gone_[at] = !news_[at];
      all = all && gone_[at];
    }
    return all;
  }

  // One within a passage that stays was not written by this mail's program, and may be altered.
  void drop_introduction(Range range) {
    if (range.first > first_summary_) return;
    // A mail program links the sender's address, but no web page.
    for (auto at = range.first; at < range.last; ++at)
      gone_[at] = !news_[at] || lines_[at].find("<http") == npos;
  }

  // Outlook quotes without marks, from its summary to the end of the text.
  bool drop_below_summary(std::size_t at) {
    const auto summary = summary_at(lines_.subspan(at));
    if (summary.length == 0) return false;
    first_summary_ = std::min(first_summary_, at);
    const Range passage{next_filled(at + summary.length), lines_.size()};
    const auto overlap = earlier_.overlap(words_.between(passage.first, passage.last));
    if (!overlap.opens && overlap.size < kAnchor) return false;
    auto repeat = lines_of(overlap, passage);
    // Words right below the quotation may answer its last sentence.
    if (repeat.last < passage.last && repeat.last > repeat.first &&
        !is_blank(lines_[repeat.last - 1]) && !is_separator(lines_[repeat.last])) {
      --repeat.last;
      while (repeat.last > repeat.first && !ends_sentence(lines_[repeat.last - 1])) --repeat.last;
    }
    if (!has_words(repeat)) return false;
    if (drop(repeat, passage) && overlap.opens && summary.certain) {
      const auto above = without_blank_end(at);
      drop_introduction({above > 0 && is_rule(lines_[above - 1]) ? above - 1 : at, passage.first});
    }
    return true;
  }

  // `end` is where the writer's own lines end.
  void drop_quotation(Range quotation, bool one_of_several, std::size_t end) {
    auto passage = quotation;
    const auto above = without_blank_end(quotation.first);
    const auto outside = attribution_ending(lines_.first(above));
    const auto top = outside > 0 ? above - outside : quotation.first;
    // Apple Mail puts the attribution inside the quotation.
    if (outside == 0) {
      passage.first +=
          attribution_starting(lines_.subspan(passage.first, passage.last - passage.first));
    }
    const auto words = words_.between(passage.first, passage.last);
    const auto below = next_filled(passage.last);
    const bool answered = below < end && !is_separator(lines_[below]);
    const bool brief = words.size() <= kLongestQuestion;
    // An answer between the lines means nothing without its question.
    if (one_of_several && (answered || brief)) return;
    const auto overlap = earlier_.overlap(words);
    if (answered && (!overlap.whole() || (brief && !has_words({0, top})))) return;
    const bool pointed_at = outside == 0 && above > 0 && trim(lines_[above - 1]).ends_with(':');
    if (pointed_at && brief && !overlap.whole()) return;
    const auto repeat = lines_of(overlap, passage);
    if (has_words(repeat) && drop(repeat, passage)) drop_introduction({top, passage.first});
  }

  std::string remainder() const {
    std::string out;
    std::size_t filled = 0;  // The size of `out` without blank lines at its end.
    for (std::size_t at = 0; at < lines_.size(); ++at) {
      if (gone_[at]) {
        out.resize(std::min(out.size(), filled + 1));
      } else if (!is_blank(lines_[at])) {
        filled = (out.append(lines_[at]) += '\n').size();
      } else if (filled > 0 && (out.size() == filled || !gone_[at - 1])) {
        out += '\n';
      }
    }
    out.resize(filled);
    return out;
  }

  Lines lines_;
  const Words& words_;
  EarlierTexts& earlier_;
  std::size_t first_summary_ = npos;
  std::vector<bool> gone_;
  std::vector<bool> news_;  // The lines with a link that no earlier text has.
};

}  // namespace

std::vector<bool> drop_repeated_quotes(std::span<std::string> texts) {
  std::vector<bool> changed;
  EarlierTexts earlier;
  for (auto& text : texts) {
    const auto lines = split(text, '\n');
    const Words words(lines);
    auto shorter = Shortener(lines, words, earlier).shortened();
    if (&text != &texts.back()) earlier.add(words);
    changed.push_back(shorter.has_value());
    if (shorter) text = std::move(*shorter);
  }
  return changed;
}

}  // namespace postern::mime
