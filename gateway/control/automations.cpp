#include "gateway/control/commands.hpp"

namespace postern::control {

std::vector<Handler> automation_commands() { return {}; }

}  // namespace postern::control
