#pragma once

#include "gateway/core/core.hpp"

namespace postern {

namespace upkeep {

// Replaces the home's key, and ends every session. Nothing else may be using `core`, and it must
// be closed afterwards, since it still has the old key.
void rotate_key(Core& core, const Keys& old);

}  // namespace upkeep
}  // namespace postern
