#include "gateway/control/commands.hpp"

namespace postern::control {

std::vector<Handler> service_commands() { return {}; }

}  // namespace postern::control
