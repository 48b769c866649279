// The answer is the vendor's. Inside the model's own text a quotation mark is escaped, so that
// cannot pass for a count. Of several counts of one name the last is right.
#include "gateway/features/models/route.hpp"

namespace postern {
namespace {

constexpr std::string_view kEnding = "_tokens\"";
constexpr std::size_t kOverlap = 80;  // More than any name with its number.
constexpr std::pair<std::string_view, std::string_view> kNames[] = {
    {"\"input", "input_tokens"},
    {"\"prompt", "input_tokens"},
    {"\"output", "output_tokens"},
    {"\"completion", "output_tokens"},
    {"\"cache_read_input", "cache_read_tokens"},
    {"\"cache_creation_input", "cache_write_tokens"}};

}  // namespace

void UsageMeter::feed(std::string_view piece) {
  const std::string_view text = tail_.append(piece);
  for (auto at = text.find(kEnding); at != text.npos; at = text.find(kEnding, at + 1)) {
    const auto first = text.find_first_not_of(": ", at + kEnding.size());
    const auto end = text.find_first_not_of("0123456789", first);
    if (end == text.npos) continue;
    const auto count = parse_integer(text.substr(first, end - first));
    for (const auto& [start, name] : kNames) {
      if (count && text.substr(0, at).ends_with(start)) counts_[name] = *count;
    }
  }
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kOverlap));
}

Strings UsageMeter::counts() const {
  Strings words;
  for (const auto& [name, count] : counts_) words.push_back(cat(name, '=', count));
  return words;
}

std::int64_t UsageMeter::total() const {
  constexpr std::int64_t kMostBelieved = 1'000'000'000;
  std::int64_t sum = 0;
  for (const auto& [name, count] : counts_) sum += std::min(count, kMostBelieved);
  return sum;
}

}  // namespace postern
