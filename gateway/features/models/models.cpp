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
    const auto host = lower(split(vendor.url, '/').at(2));
    if (!models.empty())
      usable.push_back({vendor.name, vendor.api, std::move(models),
                        host.ends_with("api.openai.com") || host.ends_with(".openai.azure.com")});
  }
  return usable;
}

bool Models::has_no_storage(std::int64_t vendor_id) {
  const std::lock_guard lock(mutex_);
  return without_storage_.contains(vendor_id);
}

void Models::note_no_storage(std::int64_t vendor_id) {
  const std::lock_guard lock(mutex_);
  without_storage_.insert(vendor_id);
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
