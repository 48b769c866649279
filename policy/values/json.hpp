// Boost.JSON, with the few conversions that many files need.
#pragma once

#include <boost/json/value.hpp>

#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern {

namespace json = boost::json;

Result<json::value> parse_json(std::string_view text, std::size_t depth = 64);
// For JSON that the gateway wrote itself.
json::object stored_object(std::string_view text);
std::string to_text(const json::value& value);
std::string to_text(const json::object& object);
// With keys in order, so that equal values give equal text.
std::string canonical_text(const json::value& value);
// With fractions as people write them: 0.5, where to_text() gives 5E-1.
std::string decimal_text(const json::value& value);
// Indented, for people.
std::string pretty_text(const json::value& value);

json::array to_array(const Strings& strings);
template <class Range, class Make>
json::array to_array(const Range& items, const Make& make) {
  json::array out;
  for (const auto& item : items) out.emplace_back(make(item));
  return out;
}
// RFC 3339, or null.
json::value to_value(std::optional<Time> time);

// Members that are missing or of another type read as empty.
std::optional<std::string> optional_text(const json::object& object, std::string_view key);
std::string text_at(const json::object& object, std::string_view key);
Strings strings_at(const json::object& object, std::string_view key);
std::optional<std::int64_t> integer_at(const json::object& object, std::string_view key);
std::optional<bool> optional_flag(const json::object& object, std::string_view key);
bool flag_at(const json::object& object, std::string_view key);
const json::object& object_at(const json::object& object, std::string_view key);
const json::array& array_at(const json::object& object, std::string_view key);

// {"error": {"code", "message"}}, and the way back.
json::object error_object(const Error& error);
Error error_from(const json::object& answer);
std::string_view code_name(Code code);
int http_status(Code code);

}  // namespace postern
