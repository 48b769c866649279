// Small helpers for strings and lists, with the standard headers that nearly every file needs. Case
// is ASCII case unless a function says otherwise.
#pragma once

#include <algorithm>
#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace postern {

using Strings = std::vector<std::string>;
constexpr auto npos = std::string_view::npos;

// What cat() takes. It is joined out of line, which keeps each of thousands of calls small.
struct TextPart {
  template <class Part>
  TextPart(const Part& part) {
    if constexpr (std::is_same_v<Part, char>) {
      text = {&part, 1};
    } else if constexpr (std::is_integral_v<Part>) {
      number = static_cast<std::uint64_t>(part);
      type = std::is_signed_v<Part> ? signed_number : unsigned_number;
    } else {
      text = part;
    }
  }
  static std::string join(std::initializer_list<TextPart> parts);

  std::string_view text;
  std::uint64_t number = 0;
  enum { characters, signed_number, unsigned_number } type = characters;
};

// Joins strings, characters and integers.
template <class... Parts>
std::string cat(const Parts&... parts) {
  return TextPart::join({parts...});
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::ranges::find(range, value) != range.end();
}

// What `make`, a function or a member, gives for each item.
template <class Range, class Make>
auto mapped(const Range& items, const Make& make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *items.begin()))>> out;
  out.reserve(items.size());
  for (const auto& item : items) out.push_back(std::invoke(make, item));
  return out;
}

std::string lower(std::string_view text);
bool iequals(std::string_view a, std::string_view b);
bool istarts_with(std::string_view text, std::string_view prefix);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
std::optional<std::int64_t> parse_integer(std::string_view text);

// "1 message", "2 messages".
std::string counted(std::int64_t count, std::string_view noun);
// The text in single quotes, shortened and with control characters made visible, for messages.
std::string in_quotes(std::string_view text);
std::size_t edit_distance(std::string_view a, std::string_view b);
// For a misspelt name: "Did you mean 'x'?" if one of `known` is close, else a list of them all.
std::string suggestion(std::string_view name, const Strings& known);

// Leaves letters, digits and the characters of `keep` as they are.
std::string percent_encoded(std::string_view text, std::string_view keep = "-._~");
std::string hex(std::string_view bytes);
std::string base64(std::string_view bytes);
// Skips white space and takes either alphabet. Empty for anything else that is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace postern
