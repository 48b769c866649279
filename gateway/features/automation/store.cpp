#include "gateway/features/automation/store.hpp"
#include "gateway/base/rows.hpp"

#define SELECT_AUTOMATIONS                                                                  \
  "SELECT a.id, a.user_id, name, account, folders, senders, subject, sandbox, per_sender, " \
  "per_day, paused, since, cursor, cursor_saved FROM automations a JOIN tokens t ON t.id = a.id "
#define SELECT_RUNS                                                                            \
  "SELECT id, automation_id, trial, mail_id, message_id, sender, sender_key, created, state, " \
  "attempts, token_id, started, ended, exit_code, output, why FROM automation_runs "

namespace postern {

namespace store {
namespace {

Automation read_automation(const sql::Rows& row) {
  return {row.integer(0), row.integer(1),
          row.text(2),    {row.text(3), unpack(row.view(4)), unpack(row.view(5)), row.text(6)},
          row.text(7),    row.integer(8),
          row.integer(9), row.integer(10) != 0,
          row.time(11),   row.text(12),
          row.time(13)};
}

AutomationRun read_run(const sql::Rows& row) {
  return {.id = row.text(0),
          .automation_id = row.integer(1),
          .trial = row.integer(2) != 0,
          .mail_id = row.text(3),
          .message_id = row.text(4),
          .sender = row.text(5),
          .sender_key = row.text(6),
          .created = row.time(7),
          .state = row.text(8),
          .attempts = row.integer(9),
          .token_id = row.optional_integer(10),
          .started = row.optional_time(11),
          .ended = row.optional_time(12),
          .exit_code = row.optional_integer(13),
          .output = row.text(14),
          .why = row.text(15)};
}

}  // namespace

std::optional<Automation> automation_by_id(sql::Connection& db, std::int64_t id) {
  return first(db.query(SELECT_AUTOMATIONS "WHERE a.id = ?", id), read_automation);
}

std::vector<Automation> automations(sql::Connection& db, std::int64_t user_id) {
  return all(db.query(SELECT_AUTOMATIONS "WHERE a.user_id = ? ORDER BY a.id", user_id),
             read_automation);
}

std::vector<std::int64_t> users_with_automations(sql::Connection& db) {
  return all(db.query("SELECT DISTINCT user_id FROM automations"), first_integer);
}

void insert_automation(sql::Connection& db, const Automation& automation) {
  const auto& filter = automation.filter;
  db.run("INSERT INTO automations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)", automation.id,
         automation.user_id, filter.account, join(filter.folders, "\n"), join(filter.senders, "\n"),
         filter.subject, sql::Blob{automation.sealed_sandbox}, automation.per_sender,
         automation.per_day, automation.since, automation.cursor, automation.since);
}

void pause_automation(sql::Connection& db, std::int64_t id, bool paused, Time since) {
  db.run("UPDATE automations SET paused = ?, since = ? WHERE id = ?", paused, since, id);
}

void save_cursor(sql::Connection& db, std::int64_t id, std::string_view cursor, Time now) {
  db.run("UPDATE automations SET cursor = ?, cursor_saved = ? WHERE id = ?", cursor, now, id);
}

std::optional<AutomationRun> automation_run(sql::Connection& db, std::string_view id) {
  return first(db.query(SELECT_RUNS "WHERE id = ?", id), read_run);
}

std::vector<AutomationRun> automation_runs(sql::Connection& db, std::int64_t user_id,
                                           std::int64_t automation_id, std::int64_t limit) {
  return all(db.query(SELECT_RUNS "WHERE number IN (SELECT number FROM automation_runs "
                                  "WHERE automation_id IN (SELECT id FROM automations "
                                  "WHERE user_id = ?1 AND ?2 IN (0, id)) "
                                  "ORDER BY number DESC LIMIT ?3) ORDER BY number DESC",
                      user_id, automation_id, limit),
             read_run);
}

std::vector<AutomationRun> next_runs(sql::Connection& db) {
  return all(db.query(SELECT_RUNS "WHERE number IN (SELECT min(number) FROM automation_runs r "
                                  "JOIN automations a ON a.id = automation_id "
                                  "JOIN users u ON u.id = a.user_id "
                                  "WHERE state = 'waiting' AND NOT u.paused "
                                  "AND (trial OR NOT a.paused) GROUP BY automation_id) "
                                  "ORDER BY number"),
             read_run);
}

std::vector<AutomationRun> running_runs(sql::Connection& db) {
  return all(db.query(SELECT_RUNS "WHERE state = 'running'"), read_run);
}

bool has_met(sql::Connection& db, std::int64_t automation_id, std::string_view mail_id) {
  return db
      .integer(
          "SELECT 1 FROM automation_runs WHERE automation_id = ? AND mail_id = ? AND trial = 0",
          automation_id, mail_id)
      .has_value();
}

bool has_run_for(sql::Connection& db, const AutomationRun& twin) {
  return db
      .integer(
          "SELECT 1 FROM automation_runs WHERE automation_id = ? AND sender_key = ? "
          "AND message_id = ? AND message_id != '' AND trial = 0 AND state != 'skipped'",
          twin.automation_id, twin.sender_key, twin.message_id)
      .has_value();
}

std::int64_t runs_in_day(sql::Connection& db, std::int64_t automation_id,
                         std::string_view sender_key, Time until) {
  return db
      .integer(
          "SELECT count(*) FROM automation_runs WHERE automation_id = ?1 "
          "AND ?2 IN ('', sender_key) AND created > ?3 - 86400 AND created <= ?3 + 86400 "
          "AND trial = 0 AND state != 'skipped'",
          automation_id, sender_key, until)
      .value_or(0);
}

void insert_automation_run(sql::Connection& db, const AutomationRun& run) {
  db.run(
      "INSERT INTO automation_runs VALUES "
      "(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, NULL, NULL, ?, NULL, ?, '')",
      run.id, run.automation_id, run.trial, run.mail_id, run.message_id, run.sender, run.sender_key,
      run.created, run.state, run.ended, run.why);
}

void update_automation_run(sql::Connection& db, const AutomationRun& run) {
  db.run(
      "UPDATE automation_runs SET state = ?, attempts = ?, token_id = ?, started = ?, ended = ?, "
      "exit_code = ?, why = ?, output = ? WHERE id = ?",
      run.state, run.attempts, run.token_id, run.started, run.ended, run.exit_code, run.why,
      run.output, run.id);
}

void prune_automation_runs(sql::Connection& db, std::int64_t automation_id, std::int64_t skips) {
  db.run(
      "DELETE FROM automation_runs WHERE number IN (SELECT number FROM automation_runs "
      "WHERE state = 'skipped' AND automation_id = ? ORDER BY number DESC LIMIT -1 OFFSET ?)",
      automation_id, skips);
}

Strings drafts_of_run(sql::Connection& db, std::int64_t token_id) {
  return all(db.query("SELECT id FROM drafts WHERE token_id IN "
                      "(SELECT id FROM tokens WHERE run_id = ?) ORDER BY number",
                      token_id),
             first_text);
}

void erase_run_output(sql::Connection& db, std::int64_t user_id) {
  db.run(
      "UPDATE automation_runs SET output = '' "
      "WHERE automation_id IN (SELECT id FROM automations WHERE user_id = ?)",
      user_id);
}

}  // namespace store
}  // namespace postern
