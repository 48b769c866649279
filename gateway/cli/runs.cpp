#include "gateway/cli/command.hpp"

namespace postern::cli {

std::vector<Command> run_commands() { return {}; }

}  // namespace postern::cli
