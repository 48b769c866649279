// The commands that run until they are stopped: demo, serve and mcp.
#pragma once

#include "gateway/frontends/cli/command.hpp"

namespace postern::cli {

std::vector<Command> serving_commands();

}  // namespace postern::cli
