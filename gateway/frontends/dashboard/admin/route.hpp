// The pages under Agents, Activity and Settings. This folder builds on the one above, which
// does not know of it.
#pragma once

#include "gateway/frontends/dashboard/visit.hpp"

namespace postern {

// Gives nothing for a path that is not one of them.
std::optional<web::Response> admin_route(const Visit& visit);

}  // namespace postern
