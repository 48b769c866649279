#include "gateway/tools/declarations.hpp"

namespace postern::tools {

std::vector<Tool> http() { return {}; }

}  // namespace postern::tools
