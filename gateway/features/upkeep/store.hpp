// What backups, retention and `doctor` ask of the state as a whole.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern::store {

// A consistent copy, in a file that must not exist. Writers go on meanwhile.
void copy_state(sql::Connection& db, const std::string& path);
// SQLite's words for the first damage that it finds, or nothing.
std::string find_damage(sql::Connection& db);

// Ends all sessions and waiting runs, starts automations from now, and pauses every user.
void start_over(sql::Connection& db, Time backup_made, Time now);
// Each removes up to `most` that ended before that time, and counts them.
std::int64_t prune_actions(sql::Connection& db, Time before, Time now, std::int64_t most);
std::int64_t prune_drafts(sql::Connection& db, Time before, Time now, std::int64_t most);
std::int64_t prune_runs(sql::Connection& db, Time before, Time now, std::int64_t most);
// Revoked tokens, and the expired ones of runs and agents, of which no action or draft is left.
std::int64_t prune_tokens(sql::Connection& db, Time before, std::int64_t most);
// The idempotency keys of what those have removed.
void prune_keyed_requests(sql::Connection& db);

}  // namespace postern::store
