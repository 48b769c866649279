#include "gateway/cli/command.hpp"

namespace postern::cli {

std::vector<Command> automation_commands() { return {}; }

}  // namespace postern::cli
