// Judges an agent's calls to the tools of other MCP servers. Only the grant counts: nothing that a
// server says of its tools comes here.
#pragma once

#include "policy/budget.hpp"

namespace postern::policy {

// Between a server's name and its tool's, as agents see them.
constexpr std::string_view kToolSeparator = "__";

// A tool's name as agents and grants have it: with _ for whatever a model's API would refuse.
std::string plain_tool_name(std::string_view name, std::string_view keep = "");

// It is held unless every link has a table that allows it.
Charged decide_tool(const Authority& authority, std::string_view upstream, std::string_view tool);

}  // namespace postern::policy
