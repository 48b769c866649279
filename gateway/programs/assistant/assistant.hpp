// `postern assistant`: a small agent that follows its owner's instructions with the gateway's
// tools. It is an agent like any other: it holds a token, and never opens the home.
#pragma once

#include "gateway/frontends/cli/command.hpp"

namespace postern::assistant {

std::vector<cli::Command> commands();

}  // namespace postern::assistant
