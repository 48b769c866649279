// What the runs of automations have used of models.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

struct ModelUse {
  std::int64_t tokens = 0;  // In and out, as the vendor counts them.
  // Set if the last request found the vendor busy or out of reach: when it asked to be tried again.
  std::optional<Time> busy_until;
  std::string problem;  // Why the last request failed, in the gateway's words.
};

namespace store {

// `run_id` is that of the run's token.
void add_model_use(sql::Connection& db, std::int64_t run_id, const ModelUse& use);
ModelUse model_use(sql::Connection& db, std::int64_t run_id);
// By the runs below that token which began since then.
std::int64_t model_tokens(sql::Connection& db, std::int64_t parent_id, Time since);

}  // namespace store
}  // namespace postern
