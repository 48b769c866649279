#include "gateway/core/outbox/actions.hpp"
#include "gateway/base/rows.hpp"
#include "policy/values/enums.hpp"

#define SELECT_ACTIONS                                                                         \
  "SELECT number, a.id, a.user_id, token_id, root_id, kind, account_id, by_owner, reason, "    \
  "why_held, a.created, a.expires, state, a.version, approved_digest, choice, note, problem, " \
  "updated, not_before, dispatched, attempts, change, u.name, t.name, digest, title, "         \
  "recipients, upstream_id, standing_id, troubled, settled, scheduled, basis "                 \
  "FROM actions a "                                                                            \
  "CROSS JOIN users u ON u.id = a.user_id "                                                    \
  "CROSS JOIN tokens t ON t.id = token_id "                                                    \
  "CROSS JOIN action_versions v ON v.action = number AND v.version = a.version "

namespace postern {
namespace {

constexpr std::pair<State, std::string_view> kStates[] = {
    {State::held, "held"},       {State::approved, "approved"}, {State::sending, "sending"},
    {State::done, "done"},       {State::rejected, "rejected"}, {State::withdrawn, "withdrawn"},
    {State::expired, "expired"}, {State::failed, "failed"},     {State::unknown, "unknown"}};
constexpr std::pair<StepState, std::string_view> kStepStates[] = {
    {StepState::waiting, "waiting"},
    {StepState::running, "running"},
    {StepState::committed, "committed"},
    {StepState::done, "done"},
    {StepState::failed, "failed"}};

Action read_action(const sql::Rows& row) {
  return {row.integer(0),
          row.text(1),
          row.integer(2),
          row.integer(3),
          row.integer(4),
          row.text(5),
          row.integer(6),
          row.integer(7) != 0,
          row.text(8),
          row.text(9),
          row.time(10),
          row.time(11),
          state_named(row.view(12)),
          row.integer(13),
          row.text(14),
          row.text(15),
          row.text(16),
          row.text(17),
          row.time(18),
          row.optional_time(19),
          row.optional_time(20),
          row.integer(21),
          row.integer(22),
          row.text(23),
          row.text(24),
          row.text(25),
          row.text(26),
          store::unpack(row.view(27)),
          row.integer(28),
          row.text(29),
          row.integer(30) != 0,
          row.integer(31) != 0,
          row.optional_time(32),
          row.text(33)};
}

Step read_step(const sql::Rows& row) {
  const auto state = enum_for(kStepStates, row.view(2));
  if (!state) throw sql::corruption("a step has a state that is none");
  return {row.text(0), row.integer(1) != 0, *state};
}

void insert_version(sql::Connection& db, std::int64_t number, const Action& action,
                    const Content& content) {
  db.run("INSERT INTO action_versions VALUES (?, ?, ?, ?, ?, ?, ?)", number, action.version,
         action.digest, content.title, join(content.recipients, "\n"), content.payload,
         sql::Blob{content.body});
  for (std::size_t i = 0; i < content.steps.size(); ++i) {
    db.run("INSERT INTO action_steps VALUES (?, ?, ?, ?, ?, 'waiting')", number, action.version, i,
           content.steps[i].name, content.steps[i].essential);
  }
}

}  // namespace

std::string_view state_name(State state) { return value_for(kStates, state); }

Strings state_names() {
  Strings names;
  for (const auto& [state, name] : kStates) names.emplace_back(name);
  return names;
}

State state_named(std::string_view name) {
  if (const auto state = enum_for(kStates, name)) return *state;
  throw invalid(cat(in_quotes(name), " is not a state. ", suggestion(name, state_names())));
}

namespace store {

std::optional<Action> action_by_id(sql::Connection& db, std::string_view id) {
  return first(db.query(SELECT_ACTIONS "WHERE a.id = ?", id), read_action);
}

std::optional<Action> action_by_number(sql::Connection& db, std::int64_t number) {
  return first(db.query(SELECT_ACTIONS "WHERE number = ?", number), read_action);
}

bool is_being_rejected(sql::Connection& db, std::string_view id) {
  return db.integer("SELECT 1 FROM rejections WHERE id = ?", id).has_value();
}

std::string payload_of(sql::Connection& db, const Action& action) {
  auto row = db.query("SELECT payload FROM action_versions WHERE action = ? AND version = ?",
                      action.number, action.version);
  return row.next() ? row.text(0) : "{}";
}

Content content_of(sql::Connection& db, const Action& action) {
  return content_at(db, action, action.version);
}

Content content_at(sql::Connection& db, const Action& action, std::int64_t version) {
  auto row = db.query(
      "SELECT title, recipients, payload, rowid FROM action_versions "
      "WHERE action = ? AND version = ?",
      action.number, version);
  if (!row.next()) throw Error(Code::not_found, "The action has just been removed.");
  auto body = db.blob("action_versions", "body", row.integer(3));
  return {row.text(0), unpack(row.view(1)), row.text(2), std::move(body), steps_of(db, action)};
}

std::vector<Step> steps_of(sql::Connection& db, const Action& action) {
  return all(db.query("SELECT name, essential, state FROM action_steps "
                      "WHERE action = ? AND version = ? ORDER BY position",
                      action.number, action.version),
             read_step);
}

namespace {

// It follows the clock, so that it passes an agent's cursor even after old actions were removed.
std::int64_t next_change(sql::Connection& db, const Action& action) {
  return std::max(latest_change(db, action.token_id) + 1, to_unix(action.updated) * 1000);
}

}  // namespace

void insert_action(sql::Connection& db, const Action& action, const Content& content,
                   std::string_view request_hash) {
  db.run(
      "INSERT INTO actions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', '', '', "
      "?, ?, NULL, 0, ?, ?, '', 0, 0, NULL, '')",
      action.id, action.user_id, action.token_id, action.root_id, action.kind, action.account_id,
      action.by_owner, sql::Blob{request_hash}, action.reason, action.why_held, action.created,
      action.expires, state_name(action.state), action.version, action.approved_digest,
      action.updated, action.not_before, next_change(db, action), action.upstream_id);
  insert_version(db, db.last_id(), action, content);
}

void add_version(sql::Connection& db, Action& action, const Content& content) {
  ++action.version;
  insert_version(db, action.number, action, content);
  db.run("UPDATE actions SET version = ? WHERE number = ?", action.version, action.number);
}

bool update_action(sql::Connection& db, const Action& action, State from) {
  return db.run(
             "UPDATE actions SET state = ?, approved_digest = ?, choice = ?, note = ?, "
             "problem = ?, updated = ?, not_before = ?, dispatched = ?, attempts = ?, change = ?, "
             "standing_id = ?, troubled = ?, settled = ?, expires = ?, why_held = ?, "
             "scheduled = ?, basis = ? "
             "WHERE number = ? AND state = ? AND version = ?",
             state_name(action.state), action.approved_digest, action.choice, action.note,
             action.problem, action.updated, action.not_before, action.dispatched, action.attempts,
             next_change(db, action), action.standing_id, action.troubled, action.settled,
             action.expires, action.why_held, action.scheduled, action.basis, action.number,
             state_name(from), action.version) == 1;
}

bool update_step(sql::Connection& db, const Action& action, std::size_t position, StepState from,
                 StepState to) {
  return db.run(
             "UPDATE action_steps SET state = ? "
             "WHERE action = ? AND version = ? AND position = ? AND state = ?",
             value_for(kStepStates, to), action.number, action.version, position,
             value_for(kStepStates, from)) == 1;
}

std::optional<Action> unfinished_action(sql::Connection& db, std::int64_t token_id,
                                        std::string_view request_hash) {
  return first(db.query(SELECT_ACTIONS "WHERE token_id = ? AND request_hash = ? AND "
                                       "state IN ('held', 'approved', 'sending', 'unknown')",
                        token_id, sql::Blob{request_hash}),
               read_action);
}

std::int64_t latest_change(sql::Connection& db, std::int64_t token_id) {
  return db.integer("SELECT max(change) FROM actions WHERE token_id = ?", token_id).value_or(0);
}

std::int64_t held_in_family(sql::Connection& db, std::int64_t root_id) {
  return db.integer("SELECT held FROM held_counts WHERE root_id = ?", root_id).value_or(0);
}

std::vector<Action> actions_in(sql::Connection& db, std::int64_t user_id, State state) {
  return all(db.query(SELECT_ACTIONS "WHERE state = ? AND a.user_id = ? ORDER BY number",
                      state_name(state), user_id),
             read_action);
}

std::vector<Action> overdue_actions(sql::Connection& db, Time now) {
  return all(db.query(SELECT_ACTIONS
                      "WHERE number IN (SELECT number FROM actions INDEXED BY actions_by_expiry "
                      "WHERE state IN ('held', 'approved') AND expires <= ?)",
                      now),
             read_action);
}

std::vector<Action> due_actions(sql::Connection& db, Time now) {
  return all(db.query(SELECT_ACTIONS "WHERE not_before <= ? AND NOT u.paused "
                                     "ORDER BY not_before, number",
                      now),
             read_action);
}

std::vector<Action> sending_actions(sql::Connection& db) {
  return all(db.query(SELECT_ACTIONS "WHERE state = 'sending'"), read_action);
}

}  // namespace store
}  // namespace postern
