// Removes what has been kept for as long as the settings say, and what a removed account left.
#pragma once

#include "gateway/core/core.hpp"

namespace postern::upkeep {

// Sweeps now, and then every hour, until the thread is destroyed.
std::jthread start_sweeping(Core& core);

}  // namespace postern::upkeep
