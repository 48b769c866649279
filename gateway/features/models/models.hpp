// The model vendors that the gateway relays to.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "gateway/features/http/services.hpp"
#include "web/http.hpp"

namespace postern {

// On the agent's listener it is at /model/NAME, or for OpenAI's clients at /model/NAME/v1.
struct ModelAccess {
  std::string name;
  std::string api;               // "anthropic" or "openai".
  Strings models;                // Names, which may end in *.
  bool wants_responses = false;  // Its models take tools only in the Responses API.
};

class Models : public Feature {
 public:
  Models(Core& core, RateLimits& rate_limits, Egress& egress, Services& services)
      : core_(core), rate_limits_(rate_limits), egress_(egress), services_(services) {}

  Declarations declare() override { return services_.with_commands(Upstream::kModel, {}); }

  // Those of the user's vendors at which the token may use a model, oldest first.
  std::vector<ModelAccess> usable_by(const Caller& caller);

  // The names of the models that the vendor offers. Empty if it does not say.
  Strings offered_by(const Upstream& vendor);

  // The most bytes that the caller's request may have. Throws `too_large` if its head says more.
  std::size_t admit(const Caller& caller, const web::Request& head) const;
  // Returns once the whole answer has passed.
  void relay(const Caller& caller, const web::Request& request, const web::Respond& respond);

 private:
  class Relay;

  // A relay holds one of the server's threads, so only so many may run. Throws `limited`.
  std::shared_ptr<void> take_place();
  bool has_no_storage(std::int64_t vendor_id);
  void note_no_storage(std::int64_t vendor_id);

  Core& core_;
  RateLimits& rate_limits_;
  Egress& egress_;
  Services& services_;
  std::atomic<int> relays_ = 0;
  std::mutex mutex_;
  std::set<std::int64_t> without_storage_;
};

}  // namespace postern
