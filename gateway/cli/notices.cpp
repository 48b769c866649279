#include "gateway/cli/command.hpp"

namespace postern::cli {

std::vector<Command> notice_commands() { return {}; }

}  // namespace postern::cli
