#include "gateway/owner/visit.hpp"

namespace postern {

std::optional<web::Response> security_route(const Visit& /*visit*/) { return std::nullopt; }

}  // namespace postern
