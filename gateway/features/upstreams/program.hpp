// An MCP server that is a program on this machine, and its sandbox. Only the home's owner names
// one.
#pragma once

#include "connectors/mcp/transport.hpp"
#include "gateway/features/runs/sandbox/launch.hpp"

namespace postern {

// Its variables are sealed apart from this, since they may be secrets.
struct ServerProgram {
  Strings command, read, write;
  bool network = false;
  TextByName real_paths;  // Where those paths led when the owner named them.

  json::object to_json() const;
  static ServerProgram from_json(const json::object& object);

  // Fills in `real_paths`. Throws Error, with the remedy, for a path that this process cannot use.
  void pin_paths();
  // Sentences on what it runs, and what it can reach.
  Strings describe() const;
  // Throws Error, with the remedy.
  std::unique_ptr<mcp::Process> start(const std::string& home, const json::object& variables) const;
};

}  // namespace postern
