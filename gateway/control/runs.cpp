#include "gateway/control/commands.hpp"

namespace postern::control {

std::vector<Handler> run_commands() { return {}; }

}  // namespace postern::control
