#include "policy/values/json.hpp"

#include <array>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <cmath>

#include "policy/values/enums.hpp"

namespace postern {
namespace {

struct CodeInfo {
  std::string_view name;
  int status;
};
constexpr std::pair<Code, CodeInfo> kCodes[] = {
    {Code::invalid, {"invalid", 400}},   {Code::unauthorized, {"unauthorized", 401}},
    {Code::denied, {"denied", 403}},     {Code::not_found, {"not_found", 404}},
    {Code::conflict, {"conflict", 409}}, {Code::too_large, {"too_large", 413}},
    {Code::limited, {"limited", 429}},   {Code::upstream, {"upstream", 502}}};

json::value sorted(const json::value& value) {
  if (const auto* array = value.if_array()) return to_array(*array, sorted);
  const auto* object = value.if_object();
  if (object == nullptr) return value;
  std::vector<std::string_view> keys;
  for (const auto& member : *object) keys.emplace_back(member.key());
  std::ranges::sort(keys);
  json::object out;
  for (const auto key : keys) out.emplace(key, sorted(object->at(key)));
  return out;
}

std::string indented(const json::value& value, const std::string& margin) {
  const auto inner = margin + "  ";
  Strings lines;
  if (const auto* array = value.if_array()) {
    for (const auto& item : *array) lines.push_back(inner + indented(item, inner));
  } else if (const auto* object = value.if_object()) {
    for (const auto& member : *object) {
      lines.push_back(
          cat(inner, json::serialize(member.key()), ": ", indented(member.value(), inner)));
    }
  }
  if (lines.empty()) return json::serialize(value);
  const bool array = value.is_array();
  return cat(array ? "[\n" : "{\n", join(lines, ",\n"), '\n', margin, array ? ']' : '}');
}

}  // namespace

Result<json::value> parse_json(std::string_view text, std::size_t depth) {
  json::parse_options options;
  options.max_depth = depth;
  json::parser parser({}, options);
  boost::system::error_code error;
  const auto read = parser.write(text, error);
  if (error == json::error::too_deep) {
    return invalid(cat("The JSON is nested deeper than the limit of ", depth, " levels."));
  }
  if (error) {
    return invalid(cat("This is not valid JSON: ", error.message(), " at byte ", read,
                       ". Send one JSON object in UTF-8."));
  }
  return parser.release();
}

json::object stored_object(std::string_view text) {
  return std::move(parse_json(text).value().as_object());
}

std::string to_text(const json::value& value) { return json::serialize(value); }
std::string to_text(const json::object& object) { return json::serialize(object); }
std::string canonical_text(const json::value& value) { return json::serialize(sorted(value)); }
std::string decimal_text(const json::value& value) {
  if (const auto* array = value.if_array())
    return cat('[', join(mapped(*array, decimal_text), ","), ']');
  if (const auto* object = value.if_object()) {
    const auto pair = [](const auto& member) {
      return cat(json::serialize(member.key()), ':', decimal_text(member.value()));
    };
    return cat('{', join(mapped(*object, pair), ","), '}');
  }
  if (!value.is_double() || !std::isfinite(value.get_double())) return json::serialize(value);
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value.get_double()).ptr};
}

std::string pretty_text(const json::value& value) { return indented(value, ""); }

json::array to_array(const Strings& strings) {
  return to_array(strings, [](std::string_view text) { return json::value(text); });
}

json::value to_value(std::optional<Time> time) {
  return time ? json::value(rfc3339(*time)) : json::value();
}

std::optional<std::string> optional_text(const json::object& object, std::string_view key) {
  const auto* value = object.if_contains(key);
  if (value == nullptr || !value->is_string()) return std::nullopt;
  return std::string(value->get_string());
}

std::string text_at(const json::object& object, std::string_view key) {
  return optional_text(object, key).value_or("");
}

Strings strings_at(const json::object& object, std::string_view key) {
  Strings strings;
  for (const auto& item : array_at(object, key)) {
    if (item.is_string()) strings.emplace_back(item.get_string());
  }
  return strings;
}

std::optional<std::int64_t> integer_at(const json::object& object, std::string_view key) {
  const auto* value = object.if_contains(key);
  if (value == nullptr || !value->is_number()) return std::nullopt;
  boost::system::error_code error;
  const auto number = value->to_number<std::int64_t>(error);
  return error ? std::nullopt : std::optional(number);
}

std::optional<bool> optional_flag(const json::object& object, std::string_view key) {
  const auto* value = object.if_contains(key);
  return value != nullptr && value->is_bool() ? std::optional(value->get_bool()) : std::nullopt;
}

bool flag_at(const json::object& object, std::string_view key) {
  return optional_flag(object, key).value_or(false);
}

const json::object& object_at(const json::object& object, std::string_view key) {
  static const json::object none;
  const auto* value = object.if_contains(key);
  return value != nullptr && value->is_object() ? value->get_object() : none;
}

const json::array& array_at(const json::object& object, std::string_view key) {
  static const json::array none;
  const auto* value = object.if_contains(key);
  return value != nullptr && value->is_array() ? value->get_array() : none;
}

json::object error_object(const Error& error) {
  return {{"error", json::object{{"code", code_name(error.code())}, {"message", error.what()}}}};
}

Error error_from(const json::object& answer) {
  const auto& error = object_at(answer, "error");
  auto code = Code::upstream;
  for (const auto& [known, about] : kCodes) {
    if (about.name == text_at(error, "code")) code = known;
  }
  return {code, text_at(error, "message")};
}

std::string_view code_name(Code code) { return value_for(kCodes, code).name; }
int http_status(Code code) { return value_for(kCodes, code).status; }

}  // namespace postern
