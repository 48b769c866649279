#pragma once

#include "gateway/features/registry/tool.hpp"

namespace postern {

// The REST routes of every tool, as OpenAPI 3.1.
json::object openapi(const std::vector<Tool>& tools);

}  // namespace postern
