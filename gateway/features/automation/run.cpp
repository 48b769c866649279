#include "gateway/features/automation/run.hpp"

#include "gateway/features/automation/standing.hpp"
#include "gateway/features/automation/triggers.hpp"
#include "gateway/features/mail/payload.hpp"
#include "gateway/features/registry/action_lists.hpp"

namespace postern::automation {
namespace {

// So that one stranger's run cannot spend what the automation has for a day.
constexpr int kMailsARun = 4;
constexpr int kCalendarChangesARun = 4;
constexpr int kModelCallsARun = 50;
constexpr std::int64_t kMostAttempts = 3;
// A token outlasts its run's time limit by this much, should nothing end it.
constexpr Seconds kGrace{60};

policy::Grant grant_of_run(const Caller& automation, const SandboxOptions& sandbox, bool trial) {
  auto grant = *automation.authority.links.front().grants.front();
  grant.expires = sandbox.limits.time + kGrace;
  if (grant.send) grant.send->per_day = std::min(grant.send->per_day, kMailsARun);
  if (auto& calendar = grant.calendar) {
    calendar->per_day = std::min(calendar->per_day, kCalendarChangesARun);
  }
  for (auto& model : grant.models) model.per_day = std::min(model.per_day, kModelCallsARun);
  if (trial) {
    // These would happen without a card.
    grant.organize.reset();
    std::erase_if(grant.http, [](const policy::HttpGrant& route) { return route.allow; });
  }
  return grant;
}

void save(const Handles& with, Tx& tx, const AutomationRun& run) {
  const auto automation = store::automation_by_id(tx.db, run.automation_id);
  if (!automation) return;
  store::update_automation_run(tx.db, run);
  with.core.audit.append(tx, {store::user_by_id(tx.db, automation->user_id).value().name,
                              automation->name,
                              cat("automation.", run.state),
                              run.state == AutomationRun::kFailed ? "deny" : "allow",
                              run.trial ? "trial" : "",
                              {run.id, run.mail_id}});
  with.core.notify_after(tx, automation->user_id);
}

void give_up(const Handles& with, AutomationRun run, std::string_view state, std::string why) {
  run.state = state;
  run.why = std::move(why);
  run.ended = with.core.now();
  with.core.db.write([&](Tx& tx) { save(with, tx, run); });
}

// In the transaction that ends its token, so that nothing is proposed after the look.
bool has_made_nothing(sql::Connection& db, std::int64_t token_id) {
  return store::actions_of_run(db, token_id).empty() && store::drafts_of_run(db, token_id).empty();
}

}  // namespace

std::string seal_sandbox(const Handles& with, std::int64_t id, const SandboxOptions& sandbox) {
  return with.sealer.seal(cat(id), to_text(sandbox.to_json()));
}

SandboxOptions sandbox_of(const Handles& with, const Automation& automation) {
  const auto text = with.sealer.unseal(cat(automation.id), automation.sealed_sandbox);
  if (!text) {
    throw Error(Code::conflict, cat("This home's key does not open the command of the automation ",
                                    automation.name, ". Remove it, and add it again."));
  }
  return SandboxOptions::from_json(stored_object(*text));
}

std::optional<StartedRun> begin_run(const Handles& with, AutomationRun run) {
  const auto automation = store::automation_by_id(*with.core.db.read(), run.automation_id);
  const auto caller = load_caller(*with.core.db.read(), run.automation_id, with.core.now());
  if (!automation || !caller) return std::nullopt;
  try {
    const auto mail = with.mailboxes.view(*caller).read(run.mail_id);
    if (!mail) {
      give_up(with, std::move(run), AutomationRun::kSkipped,
              "It was deleted, or moved out of the grant's reach, before its turn came.");
      return std::nullopt;
    }
    auto confinement = confinement_for(with.mailboxes, *caller, *mail);
    confinement.trial = run.trial;
    const auto sandbox = sandbox_of(with, *automation);
    const auto grant = grant_of_run(*caller, sandbox, run.trial);
    return with.core.db.write([&](Tx& tx) {
      auto begun = run;
      const auto name = ++begun.attempts > 1 ? cat(run.id, '-', begun.attempts) : run.id;
      auto token = with.tokens.confine(tx, *caller, name, grant, confinement);
      begun.state = AutomationRun::kRunning;
      begun.token_id = token.id;
      begun.started = with.core.now();
      save(with, tx, begun);
      return StartedRun{std::move(begun), std::move(token.secret), sandbox};
    });
  } catch (const Error& error) {
    // `denied` is a pause, which it waits out.
    if (error.code() != Code::denied) {
      give_up(with, std::move(run), AutomationRun::kFailed, error.what());
    }
    return std::nullopt;
  }
}

void end_run(const Handles& with, AutomationRun run, RunOutcome outcome) {
  const auto token_id = run.token_id.value();
  const bool again = with.core.db.write([&](Tx& tx) {
    with.tokens.expire(tx, token_id);
    const auto caller = load_caller(tx.db, token_id, with.core.now());
    const bool hindered = outcome.interrupted || (caller && caller->user.paused);
    return hindered && !run.trial && run.attempts < kMostAttempts &&
           has_made_nothing(tx.db, token_id);
  });
  if (again) {
    run.state = AutomationRun::kWaiting;
    return with.core.db.write([&](Tx& tx) { save(with, tx, run); });
  }

  run.state = outcome.failure.empty() ? AutomationRun::kDone : AutomationRun::kFailed;
  run.why = std::move(outcome.failure);
  run.exit_code = outcome.exit_code;
  run.output = std::move(outcome.output);
  const auto actions = store::actions_of_run(*with.core.db.read(), token_id);
  for (const auto& action : actions) {
    if (run.state == AutomationRun::kDone && action.kind == MailPayload::kKind &&
        action.state == State::held) {
      run.why = apply_standing(with, action);
    }
  }
  run.ended = with.core.now();
  with.core.db.write([&](Tx& tx) {
    save(with, tx, run);
    if (!run.trial || actions.empty()) return;
    const auto is_its = [&](const Action& action) {
      return std::ranges::find(actions, action.id, &Action::id) != actions.end();
    };
    with.outbox.stop_waiting(tx, actions.front().user_id, is_its, "It came from a trial.");
  });
}

void recover_runs(const Handles& with) {
  auto runs = store::running_runs(*with.core.db.read());
  for (auto& run : runs) {
    end_run(with, std::move(run),
            {.failure = "Postern stopped while it ran.", .interrupted = true});
  }
}

}  // namespace postern::automation
