// Removes what has been kept for as long as the settings say, and what a removed account left.
#pragma once

#include <stop_token>

#include "gateway/core/core.hpp"

namespace postern::upkeep {

// `ran` is how long the gateway has run since the last sweep, by a clock that nobody can set.
void sweep(Core& core, Seconds ran, const std::stop_token& stop = {});

}  // namespace postern::upkeep
