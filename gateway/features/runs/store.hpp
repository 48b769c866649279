// Which tokens were given to a sandbox, and whether that run goes on.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern::store {

void insert_run(sql::Connection& db, std::int64_t token_id);
// False if it had ended before, or never was.
bool end_run(sql::Connection& db, std::int64_t token_id, Time at);
// The ids of their tokens.
std::vector<std::int64_t> open_runs(sql::Connection& db);
// Whether it is a run's token, or was narrowed from one.
bool is_sandboxed(sql::Connection& db, std::int64_t token_id);

}  // namespace postern::store
