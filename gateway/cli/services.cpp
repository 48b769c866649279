#include "gateway/cli/command.hpp"

namespace postern::cli {

std::vector<Command> service_commands() { return {}; }

}  // namespace postern::cli
