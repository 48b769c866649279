// JSON text for an agent's arguments, which may hold many megabytes of uploads.
#pragma once

#include "policy/values/json.hpp"

namespace postern {

// What canonical_text() gives for the object without that member. It copies no value, and takes
// only the memory of its result.
std::string sorted_text(const json::object& object, std::string_view without = {});

}  // namespace postern
