#include "gateway/features/mail/tidied.hpp"

#include "gateway/base/zones.hpp"
#include "gateway/features/registry/action_lists.hpp"

// The condition on `updated` is there for the index.
#define TIDIED_ACTIONS                                                                           \
  "SELECT number FROM actions INDEXED BY actions_by_user WHERE user_id = ?1 AND updated >= ?2 "  \
  "AND kind = 'organize' AND created >= ?2 AND created < ?3 AND why_held = '' AND NOT by_owner " \
  "AND state IN ('done', 'failed')"

namespace postern {

std::vector<Action> tidied_on(sql::Connection& db, const User& user, Time day) {
  return store::numbered_actions(db, db.query(TIDIED_ACTIONS " ORDER BY number DESC", user.id, day,
                                              WallClock(user.time_zone).midnight(day, 1)));
}

std::string tidied_in_words(sql::Connection& db, const User& user, Time day) {
  auto row = db.query(
      "SELECT count(DISTINCT c.value ->> 'id'), count(DISTINCT iif(c.value ->> 'personal', c.value "
      "->> 'id', NULL)) "
      "FROM action_versions v, json_each(v.payload, '$.changes') c WHERE v.action IN "
      "(" TIDIED_ACTIONS ")",
      user.id, day, WallClock(user.time_zone).midnight(day, 1));
  if (!row.next() || row.integer(0) == 0) return {};
  return cat("agents tidied ", counted(row.integer(0), "mail"),
             row.integer(1) == 0 ? "" : cat(", with ", row.integer(1), " unread from people"));
}

}  // namespace postern
