// The variables and files with which an unmodified agent finds the gateway.
#pragma once

#include <vector>

#include "gateway/sandbox/launch.hpp"

namespace postern::sandbox {

// A model endpoint that the run's token may use.
struct ModelRoute {
  std::string name;
  bool anthropic = false;  // Otherwise it speaks OpenAI's API.
  std::string model;       // Empty unless the grant names one without a wildcard.
};

// Of several routes with one API, the first counts. The owner's own variables win, but for
// POSTERN_URL and POSTERN_TOKEN.
void furnish(Launch& launch, const std::string& token, const std::vector<ModelRoute>& routes);

// The PATH inside, with those folders after Postern's own.
std::string search_path(const Strings& more);

}  // namespace postern::sandbox
