// The predefined styles of CSS Counter Styles, section 6.
#include "connectors/mime/reader/html/list.hpp"

#include <array>
#include <utility>

#include "policy/values/text.hpp"

namespace postern::mime {
namespace {

constexpr std::int64_t kLargestRoman = 3999;
constexpr auto kNumerals = std::to_array<std::string_view>(
    {"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"});
constexpr std::array kNumeralValues = {1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1};

std::string in_letters(std::int64_t number) {
  std::string out;
  for (; number > 0; number = (number - 1) / 26) {
    out.insert(out.begin(), static_cast<char>('A' + (number - 1) % 26));
  }
  return out;
}

std::string in_numerals(std::int64_t number) {
  std::string out;
  for (std::size_t i = 0; i < kNumerals.size() && number <= kLargestRoman; ++i) {
    for (; number >= kNumeralValues.at(i); number -= kNumeralValues.at(i)) out += kNumerals.at(i);
  }
  return out;
}

}  // namespace

std::string list_marker(ListStyle style, std::int64_t number) {
  using enum ListStyle;
  if (style == bullet) return "- ";
  std::string label;
  if (style == lower_alpha || style == upper_alpha) label = in_letters(number);
  if (style == lower_roman || style == upper_roman) label = in_numerals(number);
  if (style == lower_alpha || style == lower_roman) label = lower(label);
  return label.empty() ? cat(number, ". ") : cat(label, ". ");
}

}  // namespace postern::mime
