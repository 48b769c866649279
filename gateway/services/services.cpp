#include "gateway/services/services.hpp"

#include "gateway/gateway.hpp"
#include "gateway/services/upstreams.hpp"

namespace postern {

Services::Services(Gateway& gateway) : upstreams_(std::make_unique<Upstreams>(gateway)) {}

Services::~Services() = default;

void Services::set_own_listeners(const Strings& urls) { upstreams_->set_own_listeners(urls); }

void Services::forget(std::int64_t user_id) { upstreams_->close_connections(user_id); }

}  // namespace postern
