// A daily limit that one table of a grant sets.
#pragma once

#include "policy/authority.hpp"

namespace postern::policy {

struct Budget {
  std::string name;  // Says which table, and names its counter.
  int per_day = 0;
};

// A decision and, unless it denies, the budget that each link of the authority charges it to.
struct Charged {
  Decision decision;
  std::vector<Budget> budgets;
};

}  // namespace postern::policy
