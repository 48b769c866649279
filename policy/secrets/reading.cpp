// The text comes from strangers' mail.
#include "policy/secrets/reading.hpp"

#include <array>

#include "policy/prose.hpp"
#include "policy/values/text.hpp"

namespace postern::policy::secrets {
namespace {

constexpr std::size_t kSentenceReach = 280;
constexpr std::size_t kMargin = 120;
constexpr std::string_view kOrnaments = " \t\r*_\"'`[]()<>|#=~";
constexpr auto kWideOrnaments = std::to_array<std::string_view>(
    {"\u00A0", "\u202F", "\u3000", "\u200B", "\u200C", "\u200E", "\u200F", "\uFEFF", "“",
     "”",      "„",      "‘",      "’",      "«",      "»",      "「",     "」",     "『",
     "』",     "【",     "】",     "（",     "）",     "［",     "］",     "•",      "→"});

// The last bytes of the marks that can end a sentence.
constexpr auto kMayEndSentence = [] {
  std::array<bool, 256> table{};
  for (const std::string_view mark : {".", "!", "?", "\n", "。", "！", "？", "।"}) {
    table[static_cast<unsigned char>(mark.back())] = true;
  }
  return table;
}();

// Takes in the further lines of a link that a mail program broke at its right margin.
std::string_view unwrapped(std::string_view link, std::string_view text) {
  auto end = static_cast<std::size_t>(link.data() - text.data()) + link.size();
  for (auto width = link.size(); width >= 68 && width <= 80;) {
    const auto rest = text.substr(end, 84);
    const std::size_t gap = rest.starts_with("\r\n") ? 2 : rest.starts_with('\n') ? 1 : 0;
    const auto line = rest.substr(gap, rest.find_first_of("\r\n", gap) - gap);
    const bool token = std::ranges::all_of(line, [](char c) {
      return is_alphanumeric(c) || std::string_view("-_%=&.+/").find(c) != npos;
    });
    if (gap == 0 || line.size() < 12 || !token || line.starts_with("www.") ||
        std::none_of(line.begin() + 1, line.end(),
                     [](char c) { return is_digit(c) || is_upper(c); })) {
      break;
    }
    end += gap + line.size();
    width = line.size();
  }
  return {link.data(), text.data() + end};
}

// Judged only by its start, where no token stands.
bool leads_to_meeting(std::string_view link) {
  link = without_scheme(link);
  const auto path = link.substr(std::min(link.find('/'), link.size()));
  return path.starts_with("/j/") || path.starts_with("/meet/") ||
         path.starts_with("/l/meetup-join/") ||
         (path.size() > 1 && is_one_of(link.substr(0, link.find('.')), "meet call"));
}

}  // namespace

std::size_t leading_ornament(std::string_view text) {
  if (text.empty()) return 0;
  if (is_ascii(text.front())) return kOrnaments.find(text.front()) != npos ? 1 : 0;
  for (const auto mark : kWideOrnaments) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

std::size_t trailing_ornament(std::string_view text) {
  if (text.empty()) return 0;
  if (is_ascii(text.back())) return kOrnaments.find(text.back()) != npos ? 1 : 0;
  for (const auto mark : kWideOrnaments) {
    if (text.ends_with(mark)) return mark.size();
  }
  return 0;
}

std::string_view without_ornaments(std::string_view text) {
  while (const auto size = text.starts_with('\n') ? 1 : leading_ornament(text)) {
    text.remove_prefix(size);
  }
  while (const auto size = text.ends_with('\n') ? 1 : trailing_ornament(text)) {
    text.remove_suffix(size);
  }
  return text;
}

Reading::Reading(std::string_view subject, std::string_view text, Sender sender) : sender_(sender) {
  prose_.reserve(subject.size() + kDivider.size() + text.size());
  append(subject);
  subject_size_ = prose_.size();
  prose_ += kDivider;
  append(text);
  cues_ = find_cues(prose_);
  const auto words = std::ssize(cues_);
  for (const auto& link : links_) {
    if (leads_to_meeting(link.target)) cues_.push_back({link.at, link.at + 1, kMeeting | kTopic});
  }
  std::ranges::inplace_merge(cues_, cues_.begin() + words, {}, &Cue::begin);
  in_subject_ = meanings_in(this->subject());
  anywhere_ = meanings_in({0, prose_.size()});
  report_ = reads_as_report(*this);
  offer_ = reads_as_offer(*this);
}

void Reading::append(std::string_view text) {
  const char* from = text.data();
  LinkFinder finder(text);
  for (auto link = finder.next(); !link.empty(); link = finder.next()) {
    if (link.data() < from) continue;
    link = unwrapped(link, text);
    prose_.append(from, link.data());
    links_.push_back({prose_.size(), link});
    prose_ += kLinkMark;
    from = link.data() + link.size();
  }
  prose_.append(from, text.data() + text.size());
}

std::span<const Cue> Reading::cues_in(Span span) const {
  const auto first =
      std::ranges::partition_point(cues_, [&](const Cue& cue) { return cue.begin < span.begin; });
  return {first,
          std::find_if(first, cues_.end(), [&](const Cue& cue) { return cue.end > span.end; })};
}

Meanings Reading::meanings_in(Span span) const {
  Meanings all = kNothing;
  for (const auto& cue : cues_in(span)) all |= cue.meanings;
  return all;
}

Span Reading::around(Span span, std::size_t before, std::size_t after) const {
  return {span.begin - std::min(span.begin, before), std::min(span.end + after, prose_.size())};
}

// Whether the byte at `at` is the last of a sentence.
bool Reading::ends_sentence(std::size_t at) const {
  constexpr std::size_t kWrappedLine = 55;
  const auto text = prose();
  const auto next = byte_at(text, at + 1);
  switch (text[at]) {
    case '.': {
      auto start = at;
      while (at - start < 4 && is_letter(byte_at(text, start - 1))) --start;
      const bool initial = at - start == 1 && is_upper(text[start]) &&
                           byte_at(text, start - 1) == ' ' && next == ' ';
      return next <= ' ' && !initial &&
             !is_one_of(lower(text.substr(start, at - start)), "no nr rs ref tel a c");
    }
    case '!':
    case '?':
      return next <= ' ';
    case '\n': {
      // A long line was wrapped; a short one was ended, unless the next goes on in lower case.
      if (is_lower(next) && is_lower(byte_at(text, at - 1))) return false;
      const auto start = at - std::min(at, kWrappedLine);
      return at < kWrappedLine || next == '\n' || next == '\r' ||
             text.substr(start, at - start).find('\n') != npos;
    }
    default: {
      const auto head = text.substr(0, at + 1);
      return head.ends_with("。") || head.ends_with("！") || head.ends_with("？") ||
             head.ends_with("।");
    }
  }
}

Span Reading::sentence(Span span) const {
  const auto limit = around(span, kSentenceReach, kSentenceReach);
  const auto ends = [&](std::size_t at) {
    return kMayEndSentence[static_cast<unsigned char>(prose_[at])] && ends_sentence(at);
  };
  while (span.begin > limit.begin && !ends(span.begin - 1)) --span.begin;
  while (span.end < limit.end && !ends(span.end)) ++span.end;
  return span;
}

std::size_t Reading::previous_words(std::size_t at) const {
  auto head = prose().substr(0, at);
  while (const auto size = head.ends_with('\n') ? 1 : trailing_ornament(head)) {
    head.remove_suffix(size);
    if (at - head.size() > kMargin) return at;
  }
  return head.size();
}

bool Reading::starts_line(std::size_t at) const {
  const auto words = previous_words(at);
  return words == 0 || this->at({words, at}).find('\n') != npos ||
         trailing_ornament(prose().substr(0, words)) != 0;
}

bool Reading::ends_line(std::size_t at) const {
  auto rest = prose().substr(at, kMargin);
  while (const auto size = rest.starts_with('.') ? 1 : leading_ornament(rest)) {
    rest.remove_prefix(size);
  }
  return rest.empty() || rest.front() == '\n';
}

}  // namespace postern::policy::secrets
