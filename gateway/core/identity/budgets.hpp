// The daily caps on requests to services and to models.
#pragma once

#include "gateway/core/identity/limits.hpp"
#include "policy/budget.hpp"

namespace postern {

// Counts one request against each token of the chain, under that token's own budget. Throws
// `limited`.
inline void spend_budgets(Tx& tx, const Caller& caller, const std::vector<policy::Budget>& budgets,
                          Time now) {
  for (std::size_t i = 0; i < caller.chain.size(); ++i) {
    const auto& budget = budgets.at(i);
    Quota{budget.name, "requests", {budget.per_day}}.spend(tx, {.chain = {caller.chain[i]}}, now);
  }
}

}  // namespace postern
