// The tools of other MCP servers as agents get them, and all that those tools can do.
#pragma once

#include "gateway/features/registry/tool.hpp"
#include "gateway/features/upstreams/servers.hpp"

namespace postern {

class AgentUpstreams {
 public:
  explicit AgentUpstreams(UpstreamServers& servers) : servers_(servers) {}

  std::vector<ToolRef> tools_of(const Caller& caller) const;
  // Null unless the name has the form NAME__TOOL. Whether such a tool exists is told only to a
  // caller whose grant would include it.
  ToolRef find(const Caller& caller, std::string_view name) const;

 private:
  UpstreamServers& servers_;
};

}  // namespace postern
