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

Strings Models::offered_by(const Upstream& vendor) {
  constexpr std::size_t kMostNames = 500;
  const bool anthropic = vendor.api == "anthropic";
  http::Request request{.method = "GET",
                        .target = anthropic ? "/models?limit=100" : "/models",
                        .timeout = Seconds(3),
                        .max_response = 4 << 20};
  if (anthropic) request.headers.emplace_back("anthropic-version", "2023-06-01");
  Strings names;
  try {
    const auto listed = parse_json(egress_.scrubber_for(vendor).scrub(
                                       egress_.call_model(vendor, request, Seconds(1)).body))
                            .value();
    for (const auto& item :
         listed.is_object() ? array_at(listed.get_object(), "data") : json::array()) {
      auto name = item.is_object() ? text_at(item.get_object(), "id") : "";
      if (!name.empty() && names.size() < kMostNames) names.push_back(std::move(name));
    }
  } catch (const Error&) {
    return {};  // The form then asks for the name.
  }
  return names;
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
