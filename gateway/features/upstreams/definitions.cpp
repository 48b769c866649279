#include "gateway/features/upstreams/definitions.hpp"

#include <map>

#include "connectors/mcp/messages.hpp"
#include "gateway/base/crypto.hpp"
#include "policy/upstream.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestToolName = 64;  // Model APIs take no more.
constexpr std::size_t kLongestDefinition = std::size_t{64} << 10;

// Why it cannot be used, or nothing.
std::string flaw_in(std::string_view server, const Definition& tool, std::size_t bytes) {
  if (tool.name.empty()) return "It has no name.";
  if (server.size() + policy::kToolSeparator.size() + tool.name.size() > kLongestToolName)
    return cat("With the server's name, its name is longer than ", kLongestToolName,
               " characters.");
  if (bytes > kLongestDefinition)
    return cat("Its definition is longer than ", kLongestDefinition, " bytes.");
  // Clients refuse a whole list for one tool of the wrong form, and Postern's own are in that list.
  const auto& schema = tool.schema();
  const auto* properties = schema.if_contains("properties");
  const auto* required = schema.if_contains("required");
  const auto is_schema = [](const auto& member) { return member.value().is_object(); };
  if (text_at(schema, "type") != "object" ||
      (properties != nullptr &&
       (!properties->is_object() || !std::ranges::all_of(properties->get_object(), is_schema))) ||
      (required != nullptr && (!required->is_array() || strings_at(schema, "required").size() !=
                                                            required->get_array().size())) ||
      (schema.contains("$schema") && !optional_text(schema, "$schema")))
    return "Its input schema is not that of an object.";
  if (text_at(object_at(tool.whole, "execution"), "taskSupport") == "required")
    return "It runs only as a task, and Postern starts none.";
  const auto headers = mcp::argument_headers(schema, {});
  return headers ? "" : headers.error().what();
}

std::string laid_out_definition(const Definition* tool) {
  return tool == nullptr ? "" : pretty_text(parse_json(canonical_text(tool->whole)).value()) + '\n';
}

}  // namespace

std::string_view Definition::hint() const {
  const auto& hints = object_at(whole, "annotations");
  if (flag_at(hints, "readOnlyHint")) return "only reads";
  return optional_flag(hints, "destructiveHint").value_or(true) ? "may change or delete"
                                                                : "only adds";
}

ToolList ToolList::read(std::string_view server, json::array listed) {
  ToolList list{std::move(listed)};
  const auto name_of = [](const json::value& item) {
    return item.is_object() ? text_at(item.get_object(), "name") : "";
  };
  std::map<std::string, int> uses;
  for (const auto& item : list.listed) ++uses[policy::plain_tool_name(name_of(item))];
  for (const auto& item : list.listed) {
    const auto text = canonical_text(item);
    Definition tool{policy::plain_tool_name(name_of(item)), hex(crypto::sha256({text})),
                    item.is_object() ? item.get_object() : json::object()};
    auto flaw = flaw_in(server, tool, text.size());
    if (flaw.empty() && uses[tool.name] > 1) flaw = "Another has the same name.";
    if (flaw.empty()) {
      list.tools.push_back(std::move(tool));
    } else {
      list.left_out.push_back(cat(in_quotes(name_of(item)), " is left out. ", flaw));
    }
  }
  return list;
}

const Definition* ToolList::find(std::string_view name) const {
  const auto found = std::ranges::find(tools, name, &Definition::name);
  return found == tools.end() ? nullptr : &*found;
}

std::string ToolList::digest() const {
  auto hashes = mapped(tools, &Definition::hash);
  std::ranges::sort(hashes);
  return hex(crypto::sha256({join(hashes, " ")}));
}

std::vector<ToolChange> tool_changes(const ToolList& pinned, const ToolList& offered) {
  std::vector<ToolChange> changes;
  for (const auto& tool : offered.tools) {
    const auto* before = pinned.find(tool.name);
    if (before == nullptr || before->hash != tool.hash)
      changes.push_back({tool.name, laid_out_definition(before), laid_out_definition(&tool)});
  }
  for (const auto& tool : pinned.tools) {
    if (offered.find(tool.name) == nullptr)
      changes.push_back({tool.name, laid_out_definition(&tool), ""});
  }
  return changes;
}

}  // namespace postern
