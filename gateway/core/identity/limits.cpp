#include "gateway/core/identity/limits.hpp"

#include "gateway/core/identity/usage.hpp"

namespace postern {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr Seconds kDay = std::chrono::days(1);

}  // namespace

RateLimits::Family& RateLimits::family_of(const Caller& caller) {
  return families_.try_emplace(caller.root().id, Family{caller.root().rate_clock}).first->second;
}

RateLimits::Ticket RateLimits::admit(const Caller& caller) {
  const auto& settings = core_.settings;
  const auto share = kSecond / settings.calls_per_second;
  const std::lock_guard lock(mutex_);
  // Under the lock: a call that came with the last second's time would look a second too early.
  const auto now = to_unix(core_.now()) * kSecond;
  auto& family = family_of(caller);
  if (family.running >= settings.calls_at_once) {
    throw Error(Code::limited, cat("This token has ", family.running,
                                   " calls under way, which is the limit (limits.calls_at_once). ",
                                   "Wait for some to end."));
  }
  // No calls can have put it this far ahead, so the real clock was set back.
  if (family.clock - now > share * settings.call_burst) family.clock = now;
  const auto next = std::max(family.clock, now) + share;
  if (next - now > share * settings.call_burst) {
    throw Error(Code::limited,
                cat("This token may make ", counted(settings.calls_per_second, "call"),
                    " a second, in bursts of ", settings.call_burst,
                    " (limits.calls_per_second). Wait a second and try again."));
  }
  family.clock = next;
  ++family.running;
  return {&family, [this](Family* ended) {
            const std::lock_guard relock(mutex_);
            --ended->running;
          }};
}

void RateLimits::save(Tx& tx, const Caller& caller) {
  std::unique_lock lock(mutex_);
  const auto clock = family_of(caller).clock;
  lock.unlock();
  if (clock > (to_unix(core_.now()) + 1) * kSecond) {
    store::save_rate_clock(tx.db, caller.root().id, clock);
  }
}

bool RateLimits::worth_recording(const Caller& caller) {
  const auto now = core_.now();
  const std::lock_guard lock(mutex_);
  return std::exchange(family_of(caller).refusal_recorded, now) != now;
}

void Quota::require(sql::Connection& db, const Caller& caller, Time now, int amount) const {
  for (std::size_t i = 0; i < caller.chain.size(); ++i) {
    const int limit = limits.at(i);
    // There is room once the use that many before the end is a day old.
    const int nth = limit - amount + 1;
    const auto used = store::nth_latest_use(db, caller.chain[i].id, name, nth);
    if (nth > 0 && !still_counts(used, now)) continue;
    throw Error(Code::limited, cat("This would pass the limit of ", limit, ' ', noun,
                                   " in 24 hours (", name, "). ",
                                   used ? cat("There is room again at ", rfc3339(*used + kDay), ".")
                                        : "Ask the owner for more."));
  }
}

void Quota::spend(Tx& tx, const Caller& caller, Time now, int amount) const {
  require(tx.db, caller, now, amount);
  for (const auto& token : caller.chain) {
    for (int i = 0; i < amount; ++i) store::add_use(tx.db, token.id, name, now, now - kDay);
  }
}

void spend_budgets(Tx& tx, const Caller& caller, const std::vector<policy::Budget>& budgets,
                   Time now) {
  for (std::size_t i = 0; i < caller.chain.size(); ++i) {
    const auto& budget = budgets.at(i);
    Quota{budget.name, "requests", {budget.per_day}}.spend(tx, {.chain = {caller.chain[i]}}, now);
  }
}

}  // namespace postern
