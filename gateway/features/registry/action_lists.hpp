// The lists of actions that features ask for.
#pragma once

#include "gateway/core/outbox/actions.hpp"

namespace postern::store {

// The actions whose numbers a query gives, in that order.
std::vector<Action> numbered_actions(sql::Connection& db, sql::Rows numbers);

// A token's own, the newest first, from before the action with that number.
std::vector<Action> token_actions(sql::Connection& db, std::int64_t token_id,
                                  std::optional<State> state, std::int64_t before,
                                  std::size_t limit);
// A token's that are held or were rejected.
std::vector<Action> open_or_refused(sql::Connection& db, std::int64_t token_id,
                                    std::string_view kind);
// A token's that are no longer held, in the order of their changes.
std::vector<Action> decided_since(sql::Connection& db, std::int64_t token_id, std::int64_t change,
                                  std::size_t limit);
// What a run's token and those narrowed from it have proposed, the oldest first.
std::vector<Action> actions_of_run(sql::Connection& db, std::int64_t run_id);

std::int64_t count_in(sql::Connection& db, std::int64_t user_id, State state);
// A user's that changed since then, the latest first.
std::vector<Action> recent_of_kind(sql::Connection& db, std::int64_t user_id, std::string_view kind,
                                   Time since, std::size_t limit);
// A user's that may still happen, the oldest first.
std::vector<Action> open_of_kind(sql::Connection& db, std::int64_t user_id, std::string_view kind);
// A user's of which is_in_trouble() holds.
std::vector<Action> troubled_actions(sql::Connection& db, std::int64_t user_id, Time now);

}  // namespace postern::store
