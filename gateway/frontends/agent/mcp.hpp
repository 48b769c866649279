// MCP over Streamable HTTP, in the 2026-07-28 revision and the older ones. Answers are plain JSON,
// and there are no sessions: the token is all the state there is.
#pragma once

#include "gateway/frontends/agent/runner.hpp"
#include "web/http.hpp"

namespace postern {

struct McpPost {
  Runner& runner;
  const Caller& caller;
  const std::string& secret;
  const web::Request& request;
  std::size_t json_depth;
};

void serve_mcp(const McpPost& post, const web::Respond& respond);

}  // namespace postern
