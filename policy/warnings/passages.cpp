#include "policy/warnings/passages.hpp"

#include <array>
#include <bit>
#include <utility>
#include "policy/prose.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t kWindow = 12;
// Read mail is only sampled, this far apart, so that a window falls inside every passage.
constexpr std::size_t kStride = kPassage - kWindow;
// These keep the work linear when the outgoing text repeats itself.
constexpr int kMaxCandidates = 8;
constexpr std::size_t kMostStarts = 64;
constexpr std::size_t kLineReach = 80;
constexpr std::size_t kWordKey = 4;
constexpr std::uint32_t kNone = UINT32_MAX;

// A byte in lower case, or zero if it does not count.
constexpr auto kFolded = [] {
  std::array<unsigned char, 256> table{};
  for (unsigned c = '!'; c < 256; ++c)
    table[c] = static_cast<unsigned char>(is_upper(c) ? c + 32 : c);
  table['>'] = 0;
  return table;
}();
unsigned char folded(char c) { return kFolded[static_cast<unsigned char>(c)]; }

}  // namespace

Passages::Passages(const OutgoingMail& mail) : text_(cat(mail.subject, '\n', mail.words)) {
  for (const auto& file : mail.attachments) {
    if (!file.source && text_.size() <= kMostCompared)
      text_ += cat('\n', file.text.substr(0, kMostCompared));
  }
  cut_ = text_.size() > kMostCompared;
  text_.resize(utf8_prefix(text_, kMostCompared).size());
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (folded(text_[i]) == 0) continue;
    letters_ += static_cast<char>(folded(text_[i]));
    offsets_.push_back(static_cast<std::uint32_t>(i));
  }
  if (letters_.size() < kPassage) return;
  // Sparse for short mail, so that most samples stop at an empty slot.
  heads_.assign(std::bit_ceil(std::max<std::size_t>(letters_.size(), 1 << 15)), kNone);
  next_.resize(letters_.size());
  for (auto at = letters_.size() - kWindow + 1; at-- > 0;) {
    next_[at] = std::exchange(heads_[slot(letters_, at)], static_cast<std::uint32_t>(at));
  }
}

void Passages::find_in(std::string_view source, const SeenMail& mail,
                       std::vector<Match>& out) const {
  if (heads_.empty()) return;
  std::size_t floor = 0;
  for (std::size_t at = 0; at + kWindow <= source.size(); at += kStride) {
    while (at < source.size() && folded(source[at]) == 0) ++at;
    auto reached = floor;
    auto candidate = heads_[slot(source, at)];
    for (int i = 0; i < kMaxCandidates && candidate != kNone; ++i, candidate = next_[candidate]) {
      const auto [span, end] = extend(source.substr(floor), at - floor, candidate);
      if (span.size() < kPassage) continue;
      out.push_back({&mail, span});
      reached = std::max(reached, floor + end);
    }
    if (reached > floor) at = (floor = reached) - kStride;
  }
}

std::vector<std::string_view> Passages::lines_with(std::string_view phrase) const {
  std::vector<std::string_view> lines;
  if (phrase.size() < kWordKey || phrase.size() > 2 * kPassage) return lines;
  const std::string_view text = text_;
  if (!words_) {
    words_.emplace();
    for (std::size_t at = 0; at + kWordKey <= text.size(); ++at) {
      if (folded(text[at]) == 0 || is_alphanumeric(byte_at(text, at - 1))) continue;
      auto& starts = (*words_)[lower(text.substr(at, kWordKey))];
      if (starts.size() < kMostStarts) starts.push_back(static_cast<std::uint32_t>(at));
    }
  }
  const auto starts = words_->find(lower(phrase.substr(0, kWordKey)));
  if (starts == words_->end()) return lines;
  for (const std::size_t at : starts->second) {
    if (!istarts_with(text.substr(at), phrase) ||
        is_alphanumeric(byte_at(text, at + phrase.size())))
      continue;
    const auto from = at - std::min(at, kLineReach);
    const auto around = text.substr(from, at - from + phrase.size() + kLineReach);
    const auto begin = around.rfind('\n', at - from) + 1;
    lines.push_back(around.substr(begin, around.find('\n', at - from) - begin));
  }
  return lines;
}

std::string_view Passages::text(Stretch span) const {
  const auto begin = offsets_[span.begin];
  return std::string_view(text_).substr(begin, offsets_[span.end - 1] + 1 - begin);
}

std::string_view Passages::whole_words(Stretch span) const {
  const auto inside_word = [&](std::size_t at) {
    const auto c = byte_at(text_, offsets_[at]);
    return (c & 0xC0) == 0x80 ||
           (is_alphanumeric(c) && is_alphanumeric(byte_at(text_, offsets_[at] - 1)));
  };
  const auto is_mark = [&](std::size_t at) {
    return is_ascii(letters_[at]) && !is_alphanumeric(letters_[at]);
  };
  const auto whole = span;
  while (span.size() > 0 && (inside_word(span.begin) || is_mark(span.begin))) ++span.begin;
  while (span.size() > 0 && span.end < letters_.size() && inside_word(span.end)) --span.end;
  return text(span.size() * 2 < whole.size() ? whole : span);
}

std::size_t Passages::slot(std::string_view text, std::size_t at) const {
  std::uint64_t hash = 0;
  for (std::size_t taken = 0; taken < kWindow && at < text.size(); ++at) {
    const unsigned c = folded(text[at]);
    const unsigned counts = c != 0 ? 1 : 0;
    hash = (hash << (counts * 5)) + c;
    taken += counts;
  }
  return (hash * 0x9E3779B97F4A7C15 >> 32) & (heads_.size() - 1);
}

// The common stretch around two positions, and where it ends in the source.
std::pair<Stretch, std::size_t> Passages::extend(std::string_view source, std::size_t at,
                                                 std::size_t ours) const {
  Stretch span{ours, ours};
  auto end = at;
  for (; end < source.size() && span.end < letters_.size(); ++end) {
    const auto c = folded(source[end]);
    if (c != 0 && c != byte_at(letters_, span.end)) break;
    span.end += c != 0 ? 1 : 0;
  }
  if (span.size() < kWindow) return {};
  for (; at > 0 && span.begin > 0; --at) {
    const auto c = folded(source[at - 1]);
    if (c != 0 && c != byte_at(letters_, span.begin - 1)) break;
    span.begin -= c != 0 ? 1 : 0;
  }
  return {span, end};
}

}  // namespace postern::policy
