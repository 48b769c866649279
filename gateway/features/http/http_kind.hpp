// The kind of action that sends one request to a service.
#pragma once

#include <atomic>

#include "gateway/core/egress/http.hpp"
#include "gateway/core/outbox/executor.hpp"
#include "gateway/features/http/call.hpp"

namespace postern {

class HttpKind : public Kind {
 public:
  HttpKind(Core& core, Upstreams& upstreams) : core_(core), upstreams_(upstreams) {}

  policy::Decision recheck(const Caller& caller, const Content& content) override;
  Outcome run(const ApprovedStep& step) override;
  void draw(const Action& action, const Content& content, web::CardView& card) override;
  void report(const Action& action, const json::object& args, json::object& result) override;

  void forget_old_responses();

 private:
  Upstream service_of(const Action& action, const HttpCall& call);
  void keep(const Action& action, const StoredResponse& response);

  Core& core_;
  Upstreams& upstreams_;
  std::atomic<std::int64_t> kept_since_ = 0;    // Bytes, since responses were last forgotten,
  std::atomic<std::int64_t> forgotten_at_ = 0;  // which was then.
};

}  // namespace postern
