// How much a token's family may do: calls a second, calls at once, and quotas for a day.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "gateway/core/core.hpp"
#include "gateway/core/identity/caller.hpp"
#include "policy/budget.hpp"

namespace postern {

// Each call moves the family's clock ahead by its share of a second, and is refused if that clock
// would run more than a burst ahead of the real one.
class RateLimits {
 public:
  explicit RateLimits(Core& core) : core_(core) {}

  // A call under way. It ends with the last copy.
  using Ticket = std::shared_ptr<void>;
  // Throws `limited`.
  Ticket admit(const Caller& caller);
  // Stores the family's clock if a restart would otherwise forgive more than a second.
  void save(Tx& tx, const Caller& caller);
  // True once a second, so that a flood of refused calls cannot fill the audit log.
  bool worth_recording(const Caller& caller);

 private:
  struct Family {
    std::int64_t clock = 0;  // Nanoseconds since 1970.
    std::int64_t running = 0;
    Time refusal_recorded;
  };
  Family& family_of(const Caller& caller);

  Core& core_;
  std::mutex mutex_;
  std::unordered_map<std::int64_t, Family> families_;
};

// A limit for any 24 hours. A use counts against the token and each of its ancestors.
struct Quota {
  std::string_view name;    // The grant key or setting that sets it.
  std::string_view noun;    // What it counts.
  std::vector<int> limits;  // For each token of the chain.

  // Both throw `limited`.
  void require(sql::Connection& db, const Caller& caller, Time now, int amount = 1) const;
  void spend(Tx& tx, const Caller& caller, Time now, int amount = 1) const;
};

// Counts one request to a service or a model against each token of the chain, under that token's
// own budget. Throws `limited`.
void spend_budgets(Tx& tx, const Caller& caller, const std::vector<policy::Budget>& budgets,
                   Time now);

}  // namespace postern
