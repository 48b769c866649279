// The pages and forms under B/settings/notices.
#pragma once

#include "gateway/owner/visit.hpp"

namespace postern {

web::Response notices_route(const Visit& visit);

}  // namespace postern
