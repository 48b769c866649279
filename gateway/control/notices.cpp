#include "gateway/control/commands.hpp"

namespace postern::control {

std::vector<Handler> notice_commands() { return {}; }

}  // namespace postern::control
