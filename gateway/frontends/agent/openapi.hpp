#pragma once

#include "policy/values/json.hpp"

namespace postern {

// The REST routes of every tool, as OpenAPI 3.1.
json::object openapi();

}  // namespace postern
