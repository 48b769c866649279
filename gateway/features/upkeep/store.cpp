#include "gateway/features/upkeep/store.hpp"

#include "gateway/core/state/schema.hpp"

#define ENDED_ACTIONS                                                                              \
  "FROM actions WHERE user_id IN (SELECT id FROM users) AND updated < ?1 AND "                     \
  "+state IN ('done', 'rejected', 'withdrawn', 'expired', 'failed') AND not_before IS NULL LIMIT " \
  "?2"
// A negative account_id stands for a service.
#define ORPHANED_ACTIONS                                                                   \
  "(SELECT number FROM actions WHERE account_id > 0 AND kind <> ?1 AND account_id NOT IN " \
  "(SELECT id FROM accounts) AND state NOT IN ('held', 'approved', 'sending'))"

namespace postern {

constinit const sql::Literal kUpkeepTables = R"sql(
CREATE TABLE sealed_facts (
  name TEXT PRIMARY KEY,
  secret BLOB NOT NULL
) STRICT;

CREATE TABLE restored_users (
  user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  backup_made INTEGER NOT NULL
) STRICT;
)sql";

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

std::optional<Time> restored_from(sql::Connection& db, std::int64_t user_id) {
  const auto made = db.integer("SELECT backup_made FROM restored_users WHERE user_id = ?", user_id);
  return made ? std::optional(from_unix(*made)) : std::nullopt;
}

void forget_restore(sql::Connection& db, std::int64_t user_id) {
  db.run("DELETE FROM restored_users WHERE user_id = ?", user_id);
}

std::int64_t prune_actions(sql::Connection& db, Time before, std::int64_t most) {
  // Without its action, a draft that was sent would look unsent.
  db.run("DELETE FROM drafts WHERE action_id IN (SELECT id FROM (SELECT id, state " ENDED_ACTIONS
         ") WHERE state = 'done')",
         before, most);
  return db.run("DELETE FROM actions WHERE number IN (SELECT number " ENDED_ACTIONS ")", before,
                most);
}

std::int64_t prune_drafts(sql::Connection& db, Time before, std::int64_t most) {
  return db.run(
      "DELETE FROM drafts WHERE number IN "
      "(SELECT number FROM drafts WHERE closed <> '' AND updated < ? LIMIT ?)",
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

void assign_organizing(sql::Connection& db, std::string_view kind, std::int64_t account_id) {
  db.run(
      "UPDATE actions SET account_id = ?2 WHERE kind = ?1 AND "
      "user_id = (SELECT user_id FROM accounts WHERE id = ?2) AND EXISTS ("
      "SELECT 1 FROM action_versions v, json_each(v.payload, '$.changes') c WHERE v.action = "
      "number "
      "AND c.value ->> 'account' = (SELECT name FROM accounts WHERE id = ?2))",
      kind, account_id);
}

bool has_orphaned_actions(sql::Connection& db, std::string_view kind) {
  return db.integer("SELECT EXISTS " ORPHANED_ACTIONS, kind) == 1;
}

std::int64_t erase_orphaned_actions(sql::Connection& db, std::string_view kind) {
  if (db.run("DELETE FROM action_versions WHERE action IN " ORPHANED_ACTIONS, kind) == 0) return 0;
  db.run(
      "INSERT INTO action_versions SELECT number, 1, '', '', '', '{}', x'' FROM " ORPHANED_ACTIONS,
      kind);
  return db.run(
      "UPDATE actions SET kind = ?1, version = 1, reason = '', why_held = '', note = '', "
      "not_before = NULL WHERE number IN " ORPHANED_ACTIONS,
      kind);
}

void erase_run_output(sql::Connection& db, std::int64_t user_id) {
  db.run(
      "UPDATE automation_runs SET output = '' "
      "WHERE automation_id IN (SELECT id FROM automations WHERE user_id = ?)",
      user_id);
}

}  // namespace store
}  // namespace postern
