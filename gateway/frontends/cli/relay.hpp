// MCP on standard input and output, relayed to a gateway's HTTP endpoint. It runs with the agent,
// holds only the agent's token, and never opens a home.
#pragma once

#include <string>

namespace postern::cli {

// Returns at the end of input, once every request has its answer.
void relay_mcp(std::string url, const std::string& token);

}  // namespace postern::cli
