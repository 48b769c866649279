// The variables and files with which an unmodified agent finds the gateway.
#pragma once

#include <vector>

#include "gateway/features/models/models.hpp"
#include "gateway/features/runs/sandbox/launch.hpp"

namespace postern::sandbox {

// Of several routes with one API, the first counts. The owner's own variables win, but for
// POSTERN_URL and POSTERN_TOKEN.
void configure_agents(Launch& launch, const std::string& token,
                      const std::vector<ModelAccess>& routes);

// The PATH inside, with those folders after Postern's own.
std::string search_path(const Strings& more);

}  // namespace postern::sandbox
