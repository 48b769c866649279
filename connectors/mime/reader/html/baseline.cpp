// Raised and lowered text, written so that it does not join the number before it.
#include "connectors/mime/reader/html/baseline.hpp"

#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime {
namespace {

constexpr std::u32string_view kOnTheLine = U"0123456789+-−=(),.";
constexpr std::u32string_view kRaised = U"⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾,.";
constexpr std::u32string_view kLowered = U"₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎,.";
constexpr std::size_t kLongestVariable = 8;

bool has_a_digit(std::string_view text) { return text.find_first_of("0123456789") != npos; }

// "n" or "n+1".
bool is_variable(std::string_view word) {
  if (word.empty() || word.size() > kLongestVariable || contains(word, ' ')) return false;
  const char first = lower(word)[0];
  return first >= 'a' && first <= 'z' && (word.size() == 1 || has_a_digit(word));
}

}  // namespace

std::string shifted(std::string_view text, Baseline baseline) {
  const auto word = trim(text);
  // Cents behind their own decimal mark read well as they are.
  if (baseline == Baseline::normal || word.empty() || word[0] == '.' || word[0] == ',') {
    return std::string(text);
  }
  const bool raised = baseline == Baseline::raised;
  const auto start = static_cast<std::size_t>(word.data() - text.data());
  std::string out(text.substr(0, start));
  if (is_variable(word)) {
    return cat(out, raised ? '^' : '_', word.size() == 1 ? cat(word) : cat('(', word, ')'),
               text.substr(start + word.size()));
  }
  auto rest = text.substr(start);
  for (auto next = rest; !next.empty(); rest = next) {
    const auto at = kOnTheLine.find(take_character(next));
    if (at == npos) break;
    append_character(out, (raised ? kRaised : kLowered)[at]);
  }
  return has_a_digit(text.substr(0, text.size() - rest.size())) ? cat(out, rest) : cat(text);
}

}  // namespace postern::mime
