#include "gateway/frontends/control/anonymous.hpp"

namespace postern {
namespace {

constexpr std::chrono::nanoseconds kOneSecond = Seconds(1);
constexpr std::int64_t kBurstSeconds = 10;

}  // namespace

std::vector<Network> trusted_proxies(const Settings& settings) {
  return mapped(settings.proxies, [](const std::string& text) {
    auto network = Network::parse(text);
    if (!network) throw invalid(cat("serve.proxies in the settings: ", network.error().what()));
    return std::move(network).value();
  });
}

AnonymousLimits::AnonymousLimits(const Settings& settings, std::string_view name,
                                 web::Service& inner)
    : proxies_(trusted_proxies(settings)),
      name_(name),
      inner_(inner),
      requests_{{kOneSecond / settings.anonymous_per_second,
                 kBurstSeconds * settings.anonymous_per_second},
                {kOneSecond / settings.anonymous_per_second_in_all,
                 kBurstSeconds * settings.anonymous_per_second_in_all},
                "requests without a token or a session (limits.anonymous_per_second)"},
      // Passwords are checked one at a time, so the burst is how many can be ahead of the owner's.
      attempts_{{3 * kOneSecond, 20}, {kOneSecond, 40}, "failed logins or new registrations"} {}

// A proxy appends its client's address to whatever that client sent, so only the last is believed.
void AnonymousLimits::find_client(web::Request& request) const {
  std::string_view named;
  for (const auto& [name, value] : request.headers) {
    if (iequals(name, "X-Forwarded-For")) named = trim(split(value, ',').back());
  }
  const auto is_proxy = [&](const Network& proxy) { return proxy.has(request.peer); };
  if (named.empty() || std::ranges::none_of(proxies_, is_proxy) || subscriber_of(named).empty())
    return;
  request.peer = named;
  request.forwarded = true;
}

// A known browser, and this machine itself, stay out of the shared count: no flood shuts them out.
AnonymousLimits::Charge AnonymousLimits::charge_for(const web::Request& request,
                                                    const web::Standing& standing) {
  if (standing.signed_in) return {};
  auto* allowance = standing.cost == web::Standing::cheap ? &requests_ : &attempts_;
  if (!standing.known_as.empty()) return {allowance, "user " + standing.known_as};
  return {allowance, subscriber_of(request.peer), !is_localhost(request.peer)};
}

std::optional<web::Response> AnonymousLimits::take(const Charge& charge) {
  if (charge.allowance == nullptr) return std::nullopt;
  auto& [each, all, words, clocks, shared, prune_at] = *charge.allowance;
  std::unique_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  const auto found = clocks.find(charge.key);
  const auto own = std::max(found == clocks.end() ? now : found->second, now) + each.share;
  const auto together = std::max(shared, now) + all.share;
  const bool own_is_spent = own - now > each.share * each.burst;
  if (own_is_spent || (charge.shared && together - now > all.share * all.burst)) {
    lock.unlock();
    const auto wait = std::chrono::ceil<Seconds>(own_is_spent ? each.share : all.share);
    auto refusal =
        error(429, cat("There are too many ", words,
                       own_is_spent ? " from your address" : " from all addresses together",
                       ". Try again in ", describe_duration(wait), "."));
    refusal.headers.emplace_back("Retry-After", cat(wait.count()));
    return refusal;
  }
  clocks[charge.key] = own;
  if (charge.shared) shared = together;
  if (clocks.size() > prune_at) {
    std::erase_if(clocks, [now](const auto& entry) { return entry.second <= now; });
    prune_at = 2 * clocks.size() + 64;
  }
  return std::nullopt;
}

void AnonymousLimits::give_back(const Charge& charge) {
  const std::lock_guard lock(mutex_);
  charge.allowance->clocks[charge.key] -= charge.allowance->each.share;
  if (charge.shared) charge.allowance->shared -= charge.allowance->all.share;
}

std::variant<std::size_t, web::Response> AnonymousLimits::admit(const web::Request& head) {
  auto request = head;
  find_client(request);
  auto standing = inner_.standing_of(request);
  standing.cost = web::Standing::cheap;  // What it asks for is charged once it has been read.
  if (auto refusal = take(charge_for(request, standing))) return std::move(*refusal);
  return inner_.admit(request);
}

void AnonymousLimits::handle(web::Request request, web::Respond respond) {
  find_client(request);
  const auto standing = inner_.standing_of(request);
  const auto charge = charge_for(request, standing);
  if (auto refusal = take(charge)) return respond(std::move(*refusal));
  const bool refundable =
      charge.allowance != nullptr && standing.cost == web::Standing::costly_if_wrong;
  const auto probe =
      request.header(kProbeHeader)
          ? cat(name_, ' ', request.peer, request.forwarded ? " forwarded" : " direct")
          : "";
  if (!refundable && probe.empty()) return inner_.handle(std::move(request), std::move(respond));
  inner_.handle(std::move(request),
                [this, charge, refundable, probe, respond](web::Response response) {
                  if (refundable && response.status < 400) give_back(charge);
                  if (!probe.empty()) response.headers.emplace_back(kProbeHeader, probe);
                  respond(std::move(response));
                });
}

}  // namespace postern
