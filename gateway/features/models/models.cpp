#include "gateway/features/models/models.hpp"

#include "policy/model.hpp"

namespace postern {
namespace {

constexpr int kMostRelays = 96;

}  // namespace

std::vector<ModelAccess> Models::usable_by(const Caller& caller) {
  std::vector<ModelAccess> usable;
  for (const auto& vendor : store::upstreams(*core_.db.read(), caller.user.id, Upstream::kModel)) {
    auto models = policy::usable_models(caller.authority, vendor.name);
    if (!models.empty()) usable.push_back({vendor.name, vendor.api, std::move(models)});
  }
  return usable;
}

std::shared_ptr<void> Models::take_place() {
  const int running = ++relays_;
  std::shared_ptr<void> place(&relays_, [](std::atomic<int>* count) { --*count; });
  if (running > kMostRelays) {
    throw Error(Code::limited, cat("The gateway relays ", kMostRelays, " model requests already, ",
                                   "which is its limit. Wait for some to end."));
  }
  return place;
}

}  // namespace postern
