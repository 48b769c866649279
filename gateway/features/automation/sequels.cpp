#include "gateway/features/automation/sequels.hpp"

#include "gateway/features/automation/ready.hpp"
#include "gateway/features/automation/triggers.hpp"
#include "gateway/features/automation/variables.hpp"
#include "gateway/features/mail/payload.hpp"
#include "gateway/features/questions/questions.hpp"
#include "policy/values/unicode.hpp"

namespace postern::automation {
namespace {

std::string words_of(const Content& content) {
  return as_variable(
      optional_text(stored_object(content.payload), "words").value_or(content.title));
}

// It knows what the run before it was told.
AutomationRun sequel_of(AutomationRun run, const Action& action, Time now) {
  return {.id = crypto::random_id("r", 6),
          .automation_id = run.automation_id,
          .mail_id = run.mail_id,
          .sender = run.sender,
          .created = now,
          .state = std::string(AutomationRun::kWaiting),
          .task = run.task,
          .batch = run.batch,
          .source = action.id,
          .place = run.place > 0 ? run.place : action.number,
          .given = std::move(run.given)};
}

void add_line(AutomationRun& run, const char* name, std::string_view text) {
  auto& value = run.given[name];
  value = as_variable(value.empty() || value.size() + text.size() >= kLongestVariable
                          ? std::string(text)
                          : cat(value, '\n', text));
}

void store_sequel(const Handles& with, Tx& tx, const Action& action, const AutomationRun& run) {
  if (store::has_sequel(tx.db, run)) return;
  store::insert_automation_run(tx.db, run);
  with.core.audit.append(tx, {action.user,
                              action.agent,
                              "automation.triggered",
                              "allow",
                              "owner",
                              {run.id, run.mail_id, action.id}});
}

bool learns(const Handles& with, sql::Connection& db, std::int64_t automation_id) {
  const auto automation = store::automation_by_id(db, automation_id).value();
  const auto caller = load_caller(db, automation_id, with.core.now()).value();
  return !automation.paused && policy::has(caller.authority, policy::Ability::memory_propose) &&
         with.sealer.unseal(cat(automation.id), automation.sealed_sandbox) &&
         is_assistant(sandbox_of(with, automation));
}

}  // namespace

bool can_redo(sql::Connection& db, const Action& action) {
  const auto run = store::run_of_token(db, action.token_id);
  return run && !run->trial && run->task != AutomationRun::kLesson && action.state == State::held &&
         !action.by_owner && action.kind != Questions::kQuestion;
}

AutomationRun redo(const Handles& with, const Actor& actor, std::string_view id,
                   std::string_view note) {
  const auto action = with.outbox.find(actor, id);
  if (trim(note).empty())
    throw Error(Code::conflict,
                "Write a note that says what to do differently. Nothing was changed.");
  return with.core.db.write([&](Tx& tx) {
    if (!can_redo(tx.db, action))
      throw Error(Code::conflict,
                  "Only what a run of an automation has waiting can be redone. Reject this with a "
                  "note instead.");
    const auto caller = load_caller(tx.db, action.root_id, with.core.now()).value();
    if (store::automation_by_id(tx.db, action.root_id).value().paused ||
        caller.has_expired(with.core.now()))
      throw Error(Code::conflict,
                  "Its automation is paused or has expired, so nothing was changed. Resume or "
                  "renew it first.");
    auto run =
        sequel_of(store::run_of_token(tx.db, action.token_id).value(), action, with.core.now());
    add_line(run, variable::kNote, trim(note));
    run.given[variable::kRejected] = words_of(store::content_of(tx.db, action));
    store_sequel(with, tx, action, run);
    with.outbox.reject(tx, actor, id, note);
    return run;
  });
}

void follow_decision(const Handles& with, Tx& tx, const Action& action) {
  const bool answered = action.kind == Questions::kQuestion && action.state == State::done;
  const bool corrected =
      action.kind == MailPayload::kKind &&
      (action.state == State::rejected ? !action.note.empty()
                                       : action.state == State::done && action.version > 1);
  if (!answered && !corrected) return;
  const auto earlier = store::run_of_token(tx.db, action.token_id);
  if (!earlier || earlier->trial) return;
  auto run = sequel_of(*earlier, action, with.core.now());
  const auto proposed = words_of(store::content_at(tx.db, action, 1));
  if (answered) {
    add_line(run, variable::kQuestion, proposed);
    add_line(run, variable::kAnswer, action.note);
    return store_sequel(with, tx, action, run);
  }
  const auto sent = words_of(store::content_of(tx.db, action));
  if (run.is_wide() || (action.note.empty() && sent == proposed) ||
      !learns(with, tx.db, run.automation_id))
    return;
  run.task = AutomationRun::kLesson;
  run.batch.clear();
  run.given = {{variable::kRejected, proposed}};
  run.given[action.note.empty() ? variable::kEdited : variable::kNote] =
      action.note.empty() ? sent : as_variable(action.note);
  store_sequel(with, tx, action, run);
}

}  // namespace postern::automation
