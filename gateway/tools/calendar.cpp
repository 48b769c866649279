#include "gateway/tools/declarations.hpp"

namespace postern::tools {

std::vector<Tool> calendar() { return {}; }

}  // namespace postern::tools
