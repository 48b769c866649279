// Judges an agent's requests to HTTP services.
#pragma once

#include "policy/authority.hpp"

namespace postern::policy {

// As a grant stores them.
Result<std::string> canonical_method(std::string_view text);
Result<std::string> canonical_route(std::string_view pattern);

}  // namespace postern::policy
