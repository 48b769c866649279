#include "gateway/features/http/services.hpp"

#include "gateway/features/http/http_kind.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {

Services::Services(Gateway& gateway)
    : upstreams_(std::make_unique<Upstreams>(gateway)),
      kind_(std::make_unique<HttpKind>(gateway, *upstreams_)) {
  gateway.outbox.add_kind(HttpCall::kKind, *kind_);
}

Services::~Services() = default;

void Services::set_own_listeners(const Strings& urls) { upstreams_->set_own_listeners(urls); }

void Services::start() { kind_->forget_old_responses(); }

void Services::forget(std::int64_t user_id) { upstreams_->close_connections(user_id); }

}  // namespace postern
