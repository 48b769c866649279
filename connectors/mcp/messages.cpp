#include "connectors/mcp/messages.hpp"

#include "connectors/mcp/wire.hpp"

namespace postern::mcp {
namespace {

constexpr std::string_view kHeaderMark = "x-mcp-header";

bool is_header_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return c > ' ' && c < 0x7f && !contains(std::string_view("\"(),/:;<=>?@[\\]{}"), c);
  });
}

bool has_mark(const json::value& value) {
  if (const auto* list = value.if_array()) return std::ranges::any_of(*list, has_mark);
  const auto* object = value.if_object();
  return object != nullptr && std::ranges::any_of(*object, [](const auto& member) {
           return member.key() == kHeaderMark || has_mark(member.value());
         });
}

// Only a chain of `properties` may lead to a mark.
bool find_marks(const json::object& schema, const json::object& arguments, Strings& names,
                http::Headers& headers) {
  for (const auto& member : schema) {
    if (member.key() != "properties" && has_mark(member.value())) return false;
  }
  for (const auto& property : object_at(schema, "properties")) {
    const auto* inner = property.value().if_object();
    if (inner == nullptr) continue;
    if (!find_marks(*inner, object_at(arguments, property.key()), names, headers)) return false;
    if (!inner->contains(kHeaderMark)) continue;
    const auto name = text_at(*inner, kHeaderMark);
    if (!is_header_name(name) || contains(names, lower(name)) ||
        !contains(Strings{"string", "integer", "boolean"}, text_at(*inner, "type")))
      return false;
    names.push_back(lower(name));
    const auto* value = arguments.if_contains(property.key());
    if (value == nullptr || value->is_null()) continue;
    headers.emplace_back(
        "Mcp-Param-" + name,
        header_text(value->is_string() ? std::string(value->get_string()) : decimal_text(*value)));
  }
  return true;
}

}  // namespace

Incoming Incoming::read(std::string_view text) {
  auto parsed = parse_json(text);
  if (!parsed || !parsed->is_object()) return {};
  auto message = std::move(std::move(parsed).value().get_object());
  const auto method = optional_text(message, "method");
  if (!method) {
    if (!message.contains("result") && !message.contains("error")) return {};
    const auto id = integer_at(message, "id").value_or(0);
    return {reply, id, std::move(message)};
  }
  const auto* id = message.if_contains("id");
  if (id == nullptr) return {*method == "notifications/tools/list_changed" ? tools_changed : noise};
  if (*method == "ping")
    return {request, 0, {{"jsonrpc", "2.0"}, {"id", *id}, {"result", json::object()}}};
  return {
      request, 0,
      error_reply(*id, kUnknownMethod, "This client offers no sampling, roots or elicitation.")};
}

bool Lines::feed(std::string_view bytes, std::size_t most,
                 const std::function<void(std::string_view)>& take) {
  for (;;) {
    const auto end = bytes.find('\n');
    open_ += bytes.substr(0, end);
    if (open_.size() > most) return false;
    if (end == npos) return true;
    if (open_.ends_with('\r')) open_.pop_back();
    take(std::exchange(open_, {}));
    bytes.remove_prefix(end + 1);
  }
}

bool Events::feed(std::string_view bytes, std::size_t most,
                  const std::function<void(std::string_view)>& take) {
  constexpr std::string_view kData = "data:";
  bool fits = true;
  return lines_.feed(bytes, most, [&](std::string_view line) {
    if (line.starts_with(kData)) data_ += cat(line.substr(kData.size()), '\n');
    fits = fits && data_.size() <= most;
    if (fits && line.empty() && !data_.empty()) take(std::exchange(data_, {}));
  }) && fits;
}

Result<http::Headers> argument_headers(const json::object& schema, const json::object& arguments) {
  Strings names;
  http::Headers headers;
  if (!schema.contains(kHeaderMark) && find_marks(schema, arguments, names, headers))
    return headers;
  return invalid("Its schema misuses x-mcp-header.");
}

}  // namespace postern::mcp
