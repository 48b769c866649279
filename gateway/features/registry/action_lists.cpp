#include "gateway/features/registry/action_lists.hpp"

namespace postern::store {

std::vector<Action> numbered_actions(sql::Connection& db, sql::Rows numbers) {
  std::vector<Action> actions;
  while (numbers.next()) {
    if (auto found = action_by_number(db, numbers.integer(0))) actions.push_back(std::move(*found));
  }
  return actions;
}

std::vector<Action> token_actions(sql::Connection& db, std::int64_t token_id,
                                  std::optional<State> state, std::int64_t before,
                                  std::size_t limit) {
  // The index keeps each state's actions in order.
  std::vector<std::int64_t> numbers;
  for (const auto& name : state_names()) {
    if (state && name != state_name(*state)) continue;
    auto rows = db.query(
        "SELECT number FROM actions INDEXED BY actions_by_token_state "
        "WHERE token_id = ? AND state = ? AND number < ? AND NOT by_owner ORDER BY number DESC "
        "LIMIT ?",
        token_id, name, before, limit);
    while (rows.next()) numbers.push_back(rows.integer(0));
  }
  std::sort(numbers.rbegin(), numbers.rend());
  numbers.resize(std::min(numbers.size(), limit));
  std::vector<Action> actions;
  for (const auto number : numbers) {
    if (auto found = action_by_number(db, number)) actions.push_back(std::move(*found));
  }
  return actions;
}

std::vector<Action> open_or_refused(sql::Connection& db, std::int64_t token_id,
                                    std::string_view kind) {
  return numbered_actions(db, db.query("SELECT number FROM actions WHERE token_id = ? AND kind = ? "
                                       "AND state IN ('held', 'rejected')",
                                       token_id, kind));
}

std::vector<Action> decided_since(sql::Connection& db, std::int64_t token_id, std::int64_t change,
                                  std::size_t limit) {
  return numbered_actions(db,
                          db.query("SELECT number FROM actions WHERE token_id = ? AND change > ? "
                                   "AND state <> 'held' AND NOT by_owner ORDER BY change LIMIT ?",
                                   token_id, change, limit));
}

std::int64_t count_in(sql::Connection& db, std::int64_t user_id, State state) {
  return db
      .integer("SELECT count(*) FROM actions WHERE state = ? AND user_id = ?", state_name(state),
               user_id)
      .value_or(0);
}

std::vector<Action> actions_of_run(sql::Connection& db, std::int64_t run_id) {
  return numbered_actions(db, db.query("SELECT number FROM actions WHERE token_id IN "
                                       "(SELECT id FROM tokens WHERE run_id = ?) ORDER BY number",
                                       run_id));
}

std::vector<Action> recent_of_kind(sql::Connection& db, std::int64_t user_id, std::string_view kind,
                                   Time since, std::size_t limit) {
  return numbered_actions(db,
                          db.query("SELECT number FROM actions WHERE user_id = ? AND updated >= ? "
                                   "AND kind = ? ORDER BY updated DESC, number DESC LIMIT ?",
                                   user_id, since, kind, limit));
}

std::vector<Action> open_of_kind(sql::Connection& db, std::int64_t user_id, std::string_view kind) {
  return numbered_actions(
      db, db.query("SELECT number FROM actions INDEXED BY actions_by_state WHERE state IN "
                   "('held', 'approved', 'sending') AND user_id = ? AND kind = ? ORDER BY number",
                   user_id, kind));
}

std::vector<Action> troubled_actions(sql::Connection& db, std::int64_t user_id, Time now) {
  auto found = numbered_actions(
      db,
      db.query(
          "SELECT number FROM actions INDEXED BY actions_troubled WHERE troubled AND user_id = ?1 "
          "UNION SELECT number FROM actions WHERE state = 'approved' AND user_id = ?1 "
          "AND NOT (SELECT paused FROM users WHERE id = ?1) ORDER BY number",
          user_id));
  std::erase_if(found, [now](const Action& action) { return !action.is_in_trouble(now); });
  return found;
}

}  // namespace postern::store
