// The definitions of another server's tools. The server wrote them, and a model will read them.
#pragma once

#include "policy/values/json.hpp"

namespace postern {

struct Definition {
  std::string name;  // As agents and grants have it, without the server's.
  std::string hash;  // Of all of it.
  json::object whole;

  const json::object& schema() const { return object_at(whole, "inputSchema"); }
  bool declares(std::string_view argument) const {
    return object_at(schema(), "properties").contains(argument);
  }
  // What the server says of it, which decides nothing.
  std::string_view hint() const;
};

struct ToolList {
  json::array listed;  // As the server gave it.
  std::vector<Definition> tools;
  Strings left_out;  // A sentence for each that cannot be used.

  // Never throws.
  static ToolList read(std::string_view server, json::array listed);
  const Definition* find(std::string_view name) const;
  // Of its usable tools, whatever their order.
  std::string digest() const;
};

struct ToolChange {
  std::string name;
  std::string before, after;  // The definitions, laid out. Either may be empty.

  std::string_view word() const {
    return before.empty() ? "new" : after.empty() ? "removed" : "changed";
  }
};

std::vector<ToolChange> tool_changes(const ToolList& pinned, const ToolList& offered);

}  // namespace postern
