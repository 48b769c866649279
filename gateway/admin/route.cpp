#include "gateway/owner/visit.hpp"

namespace postern {

std::optional<web::Response> admin_route(const Visit& /*visit*/) { return std::nullopt; }

}  // namespace postern
