#include "gateway/features/automation/store.hpp"
#include "gateway/base/rows.hpp"
#include "policy/values/json.hpp"

#define SELECT_AUTOMATIONS                                                                  \
  "SELECT a.id, a.user_id, name, account, folders, senders, subject, sandbox, per_sender, " \
  "per_day, paused, since, cursor, cursor_saved, trigger FROM automations a "               \
  "JOIN tokens t ON t.id = a.id "
#define SELECT_RUNS                                                                            \
  "SELECT id, automation_id, trial, mail_id, message_id, sender, sender_key, created, state, " \
  "attempts, token_id, started, ended, exit_code, output, why, task, batch, source, "          \
  "place, given, due FROM automation_runs "

namespace postern {

namespace store {
namespace {

Trigger trigger_in(const json::object& stored) {
  const auto span = integer_at(stored, "unanswered");
  return {flag_at(stored, "people"), flag_at(stored, "bulk"),
          span ? std::optional(Seconds(*span)) : std::nullopt, text_at(stored, "at")};
}

std::string trigger_text(const Trigger& trigger) {
  json::object stored{
      {"people", trigger.reads_people}, {"bulk", trigger.bulk}, {"at", trigger.schedule}};
  if (trigger.unanswered) stored["unanswered"] = trigger.unanswered->count();
  return to_text(stored);
}

std::map<std::string, std::string> variables_in(const json::object& stored) {
  std::map<std::string, std::string> variables;
  for (const auto& member : stored)
    variables[std::string(member.key())] = member.value().as_string();
  return variables;
}

std::string variables_text(const AutomationRun& run) {
  json::object stored;
  for (const auto& [name, value] : run.given) stored[name] = value;
  return to_text(stored);
}

Automation read_automation(const sql::Rows& row) {
  return {row.integer(0), row.integer(1),
          row.text(2),    {row.text(3), unpack(row.view(4)), unpack(row.view(5)), row.text(6)},
          row.text(7),    row.integer(8),
          row.integer(9), row.integer(10) != 0,
          row.time(11),   row.text(12),
          row.time(13),   trigger_in(stored_object(row.view(14)))};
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
          .why = row.text(15),
          .task = row.text(16),
          .batch = row.text(17),
          .source = row.text(18),
          .place = row.integer(19),
          .given = variables_in(stored_object(row.view(20))),
          .due = row.optional_time(21)};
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
  db.run("INSERT INTO automations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?)", automation.id,
         automation.user_id, filter.account, join(filter.folders, "\n"), join(filter.senders, "\n"),
         filter.subject, sql::Blob{automation.sealed_sandbox}, automation.per_sender,
         automation.per_day, automation.since, automation.cursor, automation.since,
         trigger_text(automation.trigger));
}

void update_automation(sql::Connection& db, const Automation& automation) {
  const auto& filter = automation.filter;
  db.run(
      "UPDATE automations SET account = ?, folders = ?, senders = ?, subject = ?, sandbox = ?, "
      "per_sender = ?, per_day = ?, "
      "since = ?, cursor = ?, cursor_saved = ?, trigger = ? WHERE id = ?",
      filter.account, join(filter.folders, "\n"), join(filter.senders, "\n"), filter.subject,
      sql::Blob{automation.sealed_sandbox}, automation.per_sender, automation.per_day,
      automation.since, automation.cursor, automation.cursor_saved,
      trigger_text(automation.trigger), automation.id);
  // New caps, or a new model, may have room at once.
  db.run(
      "UPDATE automation_runs SET due = 1 WHERE state = 'waiting' AND automation_id = ? AND due "
      "NOT NULL",
      automation.id);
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

// One that is due in more than two days was put off by a wrong clock.
std::vector<AutomationRun> next_runs(sql::Connection& db, Time now) {
  return all(
      db.query(SELECT_RUNS "WHERE number IN (SELECT min(number) FROM automation_runs r "
                           "JOIN automations a ON a.id = automation_id "
                           "JOIN users u ON u.id = a.user_id "
                           "WHERE state = 'waiting' AND NOT u.paused "
                           "AND coalesce(due, 0) NOT BETWEEN ?1 + 1 AND ?1 + 172800 "
                           "AND (trial OR NOT a.paused AND NOT EXISTS (SELECT 1 FROM "
                           "automation_runs o INDEXED BY automation_runs_by_state "
                           "WHERE o.state = 'running' AND o.automation_id = a.id AND NOT o.trial "
                           "AND (o.mail_id = r.mail_id OR o.batch = r.batch AND r.batch <> ''))) "
                           "GROUP BY automation_id) ORDER BY number",
               now),
      read_run);
}

std::optional<AutomationRun> run_of_token(sql::Connection& db, std::int64_t token_id) {
  return first(
      db.query(SELECT_RUNS "WHERE token_id = (SELECT run_id FROM tokens WHERE id = ?)", token_id),
      read_run);
}

std::optional<std::int64_t> place_of_run(sql::Connection& db, std::int64_t token_id) {
  return db.integer("SELECT place FROM automation_runs WHERE token_id = ? AND place > 0", token_id);
}

std::vector<AutomationRun> runs_of_batch(sql::Connection& db, std::string_view batch) {
  return all(
      db.query(
          SELECT_RUNS
          "WHERE number IN (SELECT number FROM automation_runs WHERE batch = ? AND batch <> '' "
          "AND state <> 'skipped' ORDER BY number DESC LIMIT 20) ORDER BY number",
          batch),
      read_run);
}

bool has_sequel(sql::Connection& db, const AutomationRun& run) {
  return db
      .integer(
          "SELECT 1 FROM automation_runs WHERE automation_id = ? AND mail_id = ? AND source = ? "
          "AND task = ?",
          run.automation_id, run.mail_id, run.source, run.task)
      .has_value();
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
          "AND message_id = ? AND message_id != '' AND trial = 0 AND (state != 'skipped' OR batch "
          "<> '')",
          twin.automation_id, twin.sender_key, twin.message_id)
      .has_value();
}

std::vector<Time> starts_in_day(sql::Connection& db, std::int64_t automation_id,
                                std::string_view sender_key, Time now) {
  return all(
      db.query(
          "SELECT started FROM automation_runs WHERE automation_id = ?1 AND ?2 IN ('', sender_key) "
          "AND created > ?3 - 16 * 86400 AND started > ?3 - 86400 AND started <= ?3 + 86400 "
          "AND trial = 0 AND source = '' ORDER BY started DESC",
          automation_id, sender_key, now),
      +[](const sql::Rows& row) { return row.time(0); });
}

void put_off(sql::Connection& db, std::int64_t automation_id, std::string_view sender_key, Time due,
             std::string_view why) {
  db.run(
      "UPDATE automation_runs SET due = ?, why = ? WHERE state = 'waiting' AND automation_id = ? "
      "AND ? IN ('', sender_key) "
      "AND attempts = 0 AND trial = 0 AND source = '' AND mail_id <> ''",
      due, why, automation_id, sender_key);
}

std::int64_t count_put_off(sql::Connection& db, std::int64_t user_id) {
  return db
      .integer(
          "SELECT count(due) FROM automation_runs INDEXED BY automation_runs_by_state WHERE state "
          "= 'waiting' "
          "AND automation_id IN (SELECT id FROM automations WHERE user_id = ?)",
          user_id)
      .value_or(0);
}

std::vector<AutomationRun> latest_failures(sql::Connection& db, std::int64_t automation_id,
                                           Time since) {
  return all(
      db.query(
          SELECT_RUNS
          "INDEXED BY automation_runs_by_state WHERE automation_id = ?1 AND state IN ('failed', "
          "'waiting') "
          "AND (state = 'failed' OR attempts > 1) AND NOT trial AND coalesce(ended, started) >= ?2 "
          "AND number > coalesce((SELECT max(number) FROM automation_runs WHERE state = 'done' AND "
          "automation_id = ?1), 0) "
          "ORDER BY number DESC LIMIT 100",
          automation_id, since),
      read_run);
}

AutomationRecord automation_record(sql::Connection& db, const Automation& automation, Time since) {
  auto row = db.query(
      "SELECT count(iif(state = 'done', 1, NULL)), count(iif(state = 'done' AND version = 1, 1, "
      "NULL)), "
      "count(iif(state = 'rejected', 1, NULL)) FROM actions WHERE state IN ('done', 'rejected') "
      "AND user_id = ? "
      "AND root_id = ? AND kind = 'mail' AND NOT by_owner AND updated >= ?",
      automation.user_id, automation.id, since);
  row.next();
  return {row.integer(0), row.integer(1), row.integer(2)};
}

void insert_automation_run(sql::Connection& db, const AutomationRun& run) {
  db.run(
      "INSERT INTO automation_runs VALUES "
      "(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, NULL, NULL, ?, NULL, ?, '', ?, ?, ?, ?, ?, NULL)",
      run.id, run.automation_id, run.trial, run.mail_id, run.message_id, run.sender, run.sender_key,
      run.created, run.state, run.ended, run.why, run.task, run.batch, run.source, run.place,
      variables_text(run));
}

void update_automation_run(sql::Connection& db, const AutomationRun& run) {
  db.run(
      "UPDATE automation_runs SET state = ?, attempts = ?, token_id = ?, started = ?, ended = ?, "
      "exit_code = ?, why = ?, output = ?, given = ?, due = ? WHERE id = ?",
      run.state, run.attempts, run.token_id, run.started, run.ended, run.exit_code, run.why,
      run.output, variables_text(run), run.due, run.id);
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
      "UPDATE automation_runs SET output = '', given = iif(ended IS NULL, given, '{}') "
      "WHERE automation_id IN (SELECT id FROM automations WHERE user_id = ?)",
      user_id);
}

}  // namespace store
}  // namespace postern
