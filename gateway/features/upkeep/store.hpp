// What backups, retention and `doctor` ask of the state as a whole.
#pragma once

#include <optional>
#include <string>

#include "gateway/base/sqlite.hpp"

namespace postern::store {

// A consistent copy, in a file that must not exist. Writers go on meanwhile.
void copy_state(sql::Connection& db, const std::string& path);
// SQLite's words for the first damage that it finds, or nothing.
std::string find_damage(sql::Connection& db);

// Ends all sessions and waiting runs, starts automations from now, and pauses every user.
void start_over(sql::Connection& db, Time backup_made, Time now);
// When the backup was made, for a user who has not resumed since it was restored.
std::optional<Time> restored_from(sql::Connection& db, std::int64_t user_id);
void forget_restore(sql::Connection& db, std::int64_t user_id);

// Each removes up to `most` that ended before that time, and counts them.
std::int64_t prune_actions(sql::Connection& db, Time before, std::int64_t most);
std::int64_t prune_drafts(sql::Connection& db, Time before, std::int64_t most);
// Revoked tokens, and the expired ones of runs and agents, of which no action or draft is left.
std::int64_t prune_tokens(sql::Connection& db, Time before, std::int64_t most);
// The idempotency keys of what those have removed.
void prune_keyed_requests(sql::Connection& db);

// An action has one account, but one of that kind may change mail in several. This makes the named
// account that of each which changes mail in it.
void assign_organizing(sql::Connection& db, std::string_view kind, std::int64_t account_id);
// Ended actions whose account is gone, and which are not of that kind yet.
bool has_orphaned_actions(sql::Connection& db, std::string_view kind);
// Empties those, and gives them that kind. Counts them.
std::int64_t erase_orphaned_actions(sql::Connection& db, std::string_view kind);
void erase_run_output(sql::Connection& db, std::int64_t user_id);

}  // namespace postern::store
