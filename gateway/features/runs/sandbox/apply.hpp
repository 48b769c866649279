// Writes approved changes, with the rights of the process that calls it.
#pragma once

#include "gateway/core/outbox/executor.hpp"
#include "gateway/features/runs/sandbox/changes.hpp"

namespace postern::sandbox {

// Writes those bytes inside the set's folder, and never within `secrets`. `failed` if an original
// has changed, and `retry` if the system refused; either way nothing was written, unless the detail
// of `failed` says how far it got.
Outcome apply(const ChangeSet& set, const Strings& secrets);

}  // namespace postern::sandbox
