#include "gateway/features/upkeep/store.hpp"

// What was made after a record that is still young is young too, whatever a slow clock dated it.
#define BEFORE_THE_YOUNG(table)                       \
  "number < coalesce((SELECT min(number) FROM " table \
  " WHERE created BETWEEN ?1 AND ?3), number + 1) "
#define ENDED_ACTIONS                                                                        \
  "FROM actions WHERE user_id IN (SELECT id FROM users) AND updated < ?1 AND "               \
  "+state IN ('done', 'rejected', 'withdrawn', 'expired', 'failed') AND not_before IS NULL " \
  "AND +" BEFORE_THE_YOUNG("actions") "LIMIT ?2"

namespace postern {

namespace store {

void copy_state(sql::Connection& db, const std::string& path) { db.run("VACUUM INTO ?", path); }

std::string find_damage(sql::Connection& db) {
  auto row = db.query("PRAGMA quick_check(1)");
  return row.next() && row.view(0) != "ok" ? row.text(0) : "";
}

void start_over(sql::Connection& db, Time backup_made, Time now) {
  db.run("DELETE FROM sessions");
  db.run("UPDATE users SET paused = 1");
  db.run("INSERT OR REPLACE INTO restored_users SELECT id, ? FROM users", backup_made);
  db.run("UPDATE automations SET since = ?", now);
  db.run(
      "UPDATE automation_runs SET state = 'failed', ended = ?, why = 'The home was restored from a "
      "backup before this run had ended.' WHERE state IN ('waiting', 'running')",
      now);
  db.run(
      "UPDATE tokens SET expires = ?1 WHERE id IN (SELECT token_id FROM sandboxed_tokens WHERE "
      "ended IS NULL) AND coalesce(expires > ?1, 1)",
      now);
}

std::int64_t prune_actions(sql::Connection& db, Time before, Time now, std::int64_t most) {
  // Without its action, a draft that was sent would look unsent.
  db.run("DELETE FROM drafts WHERE action_id IN (SELECT id FROM (SELECT id, state " ENDED_ACTIONS
         ") WHERE state = 'done')",
         before, most, now);
  return db.run("DELETE FROM actions WHERE number IN (SELECT number " ENDED_ACTIONS ")", before,
                most, now);
}

std::int64_t prune_drafts(sql::Connection& db, Time before, Time now, std::int64_t most) {
  return db.run(
      "DELETE FROM drafts WHERE number IN "
      "(SELECT number FROM drafts WHERE closed <> '' AND updated < ?1 AND " BEFORE_THE_YOUNG(
          "drafts") "LIMIT ?2)",
      before, most, now);
}

std::int64_t prune_runs(sql::Connection& db, Time before, Time /*now*/, std::int64_t most) {
  return db.run(
      "DELETE FROM automation_runs WHERE number IN (SELECT number FROM automation_runs WHERE ended "
      "< ? LIMIT ?)",
      before, most);
}

std::int64_t prune_tokens(sql::Connection& db, Time before, std::int64_t most) {
  return db.run(
      "DELETE FROM tokens WHERE id IN (SELECT id FROM tokens t WHERE (revoked < ?1 OR expires < ?1 "
      "AND (parent_id IS NOT NULL OR id IN (SELECT token_id FROM sandboxed_tokens))) "
      "AND NOT EXISTS (SELECT 1 FROM actions WHERE token_id = t.id) "
      "AND NOT EXISTS (SELECT 1 FROM drafts WHERE token_id = t.id) "
      "AND NOT EXISTS (SELECT 1 FROM tokens WHERE parent_id = t.id) "
      "AND id NOT IN (SELECT token_id FROM automation_runs WHERE token_id IS NOT NULL) LIMIT ?2)",
      before, most);
}

void prune_keyed_requests(sql::Connection& db) {
  db.run(
      "DELETE FROM idempotency WHERE NOT EXISTS (SELECT 1 FROM actions WHERE id = result_id) "
      "AND NOT EXISTS (SELECT 1 FROM drafts WHERE id = result_id)");
}

}  // namespace store
}  // namespace postern
