// The arguments are an agent's, and the result is a server's.
#include "gateway/features/upstreams/call.hpp"

#include <cmath>

#include "policy/values/address.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kMostArguments = 200, kMostBlocks = 100, kMostAddresses = 20;
constexpr std::size_t kMostMediaBytes = std::size_t{4} << 20;

// JSON's numbers have no bound, and Postern's do.
bool is_inexact(const json::value& value) {
  constexpr double kLargestInteger = 0x1p63;
  if (const auto* list = value.if_array()) return std::ranges::any_of(*list, is_inexact);
  if (const auto* members = value.if_object())
    return std::ranges::any_of(*members,
                               [](const auto& member) { return is_inexact(member.value()); });
  return value.is_double() && !(std::abs(value.get_double()) < kLargestInteger);
}

json::object text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

// Each block is made anew from the fields that it needs. Links are named, and never fetched.
json::object plain_block(const json::object& block) {
  const auto type = text_at(block, "type");
  const auto& resource = object_at(block, "resource");
  if (type == "text") return text_block(text_at(block, "text"));
  if (type == "resource_link")
    return text_block(cat("A link, which Postern has not fetched: ", text_at(block, "name"), ' ',
                          text_at(block, "uri")));
  if (type == "resource" && resource.contains("text")) return text_block(text_at(resource, "text"));
  const auto& holder = type == "resource" ? resource : block;
  const auto bytes = from_base64(text_at(holder, type == "resource" ? "blob" : "data"));
  if (!bytes || bytes->empty() || !contains(Strings{"resource", "image", "audio"}, type)) return {};
  const auto form = text_at(holder, "mimeType");
  if (type != "resource") return {{"type", type}, {"data", base64(*bytes)}, {"mimeType", form}};
  // Its text counts as read like any other.
  if (istarts_with(form, "text/")) return text_block(repair_utf8(*bytes));
  return {{"type", type},
          {"resource",
           json::object{
               {"uri", text_at(resource, "uri")}, {"mimeType", form}, {"blob", base64(*bytes)}}}};
}

}  // namespace

std::string UpstreamCall::text_of(const json::object& arguments) {
  if (arguments.size() > kMostArguments)
    throw Error(Code::too_large, cat("A call can have at most ", kMostArguments, " arguments."));
  const json::value all(arguments);
  if (is_inexact(all))
    throw invalid("A number is too large to pass on exactly. Give it as a string.");
  auto text = decimal_text(all);
  parse_json(text).value();  // A card reads it back, at the usual depth.
  return text;
}

UpstreamCall UpstreamCall::read(const Content& content) {
  const auto fields = stored_object(content.payload);
  return {integer_at(fields, "server_id").value_or(0), text_at(fields, "server"),
          text_at(fields, "tool"), text_at(fields, "definition"), content.body};
}

Content UpstreamCall::content() const {
  const json::object payload{
      {"server_id", server_id}, {"server", server}, {"tool", tool}, {"definition", definition}};
  return {tool, {server}, to_text(payload), arguments, {{"Call the tool"}}};
}

StoredResponse stored_result(const json::object& result, std::size_t page_bytes) {
  json::array blocks;
  Strings texts, notes;
  std::size_t media_bytes = 0, dropped = 0;
  for (const auto& item : array_at(result, "content")) {
    auto block = item.is_object() ? plain_block(item.get_object()) : json::object();
    if (const auto text = optional_text(block, "text")) {
      texts.push_back(*text);
    } else if (block.empty() || blocks.size() >= kMostBlocks ||
               (media_bytes += to_text(block).size()) > kMostMediaBytes) {
      ++dropped;
      continue;
    }
    blocks.push_back(std::move(block));
  }
  if (dropped > 0) {
    notes.push_back(cat("Postern left out ", counted(static_cast<std::int64_t>(dropped), "block"),
                        ": of no known kind, damaged, or past ", kMostMediaBytes,
                        " bytes of media."));
  }

  json::object kept;
  if (const auto* structured = result.if_contains("structuredContent");
      structured != nullptr && !structured->is_null()) {
    auto text = decimal_text(*structured);
    if (structured->is_object() && text.size() <= page_bytes) {
      kept["structuredContent"] = *structured;
    } else if (!texts.empty()) {
      notes.emplace_back(
          "The structured content is left out, being long or no object. The text is whole.");
    }
    if (texts.empty()) blocks.push_back(text_block(texts.emplace_back(std::move(text))));
  }
  auto body = join(texts, "\n");
  // The usual result is one text, which is then kept once and not twice.
  const bool is_one_text = texts.size() == 1 && blocks.size() == 1;
  if (is_one_text || body.size() > page_bytes || blocks.size() > kMostBlocks) {
    blocks.erase(
        std::remove_if(blocks.begin(), blocks.end(),
                       [](const json::value& block) { return block.as_object().contains("text"); }),
        blocks.end());
    kept["paged"] = true;
  }
  kept["content"] = std::move(blocks);
  if (!notes.empty()) kept["notes"] = to_array(notes);
  return {flag_at(result, "isError") ? kToolFailed : 200, to_text(kept), false, 0, std::move(body)};
}

Strings addresses_in(std::string_view text) {
  constexpr std::string_view kAround = " \t\r\n<>()[]{}\"',;:=/?&\\|`*@";
  Strings found;
  for (auto at = text.find('@', 1); at != npos && found.size() < kMostAddresses;
       at = text.find('@', at + 1)) {
    const auto start = text.find_last_of(kAround, at - 1) + 1;
    auto word = text.substr(start, text.find_first_of(kAround, at + 1) - start);
    while (word.ends_with('.') || word.ends_with('!')) word.remove_suffix(1);
    const auto address = Address::parse(word);
    if (address && contains(address->domain(), '.') && !contains(found, address->key()))
      found.push_back(address->key());
  }
  return found;
}

}  // namespace postern
