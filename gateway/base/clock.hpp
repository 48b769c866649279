#pragma once

#include <chrono>
#include <functional>

#include "policy/values/time.hpp"

namespace postern {

// Handed in, so that tests can step it.
using Clock = std::function<Time()>;

inline Time system_time() { return std::chrono::floor<Seconds>(std::chrono::system_clock::now()); }

}  // namespace postern
