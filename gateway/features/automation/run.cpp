#include "gateway/features/automation/run.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/features/automation/audience.hpp"
#include "gateway/features/automation/standing.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::automation {
namespace {

// So that one stranger's run cannot spend what the automation has for a day.
constexpr int kMailsARun = 4;
constexpr int kCalendarChangesARun = 4;
constexpr int kModelCallsARun = 50;
constexpr std::int64_t kMostAttempts = 3;
// A token outlasts its run's time limit by this much, should nothing end it.
constexpr Seconds kGrace{60};

std::string sealing_context(std::int64_t id) { return cat("automation ", id); }

policy::Grant grant_of_run(const Caller& automation, const json::object& sandbox, bool trial) {
  auto grant = *automation.authority.links.front().grants.front();
  grant.expires = Seconds(integer_at(sandbox, "seconds").value_or(0)) + kGrace;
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

std::vector<Action> actions_of(sql::Connection& db, std::int64_t token_id) {
  std::vector<Action> actions;
  for (const auto& id : store::actions_of_run(db, token_id)) {
    actions.push_back(store::action_by_id(db, id).value());
  }
  return actions;
}

void save(Gateway& gateway, Tx& tx, const AutomationRun& run) {
  const auto automation = store::automation_by_id(tx.db, run.automation_id);
  if (!automation) return;
  store::update_automation_run(tx.db, run);
  gateway.audit.append(tx, {store::user_by_id(tx.db, automation->user_id).value().name,
                            automation->name,
                            cat("automation.", run.state),
                            run.state == AutomationRun::kFailed ? "deny" : "allow",
                            run.trial ? "trial" : "",
                            {run.id, run.mail_id}});
  gateway.notify_after(tx, automation->user_id);
}

void give_up(Gateway& gateway, AutomationRun run, std::string_view state, std::string why) {
  run.state = state;
  run.why = std::move(why);
  run.ended = gateway.now();
  gateway.db.write([&](Tx& tx) { save(gateway, tx, run); });
}

// In the transaction that ends its token, so that nothing is proposed after the look.
bool has_made_nothing(sql::Connection& db, std::int64_t token_id) {
  return store::actions_of_run(db, token_id).empty() && store::drafts_of_run(db, token_id).empty();
}

}  // namespace

std::string seal_sandbox(const Gateway& gateway, std::int64_t id, const json::object& sandbox) {
  return crypto::seal(gateway.keys.credentials, sealing_context(id), to_text(sandbox));
}

json::object sandbox_of(const Gateway& gateway, const Automation& automation) {
  const auto text = crypto::unseal(gateway.keys.credentials, sealing_context(automation.id),
                                   automation.sealed_sandbox);
  if (!text) {
    throw Error(Code::conflict, cat("This home's key does not open the command of the automation ",
                                    automation.name, ". Remove it, and add it again."));
  }
  return stored_object(*text);
}

std::optional<Begun> begin_run(Gateway& gateway, AutomationRun run) {
  const auto automation = store::automation_by_id(*gateway.db.read(), run.automation_id);
  const auto caller = load_caller(*gateway.db.read(), run.automation_id, gateway.now());
  if (!automation || !caller) return std::nullopt;
  try {
    const auto mail = gateway.mailboxes.view(*caller).read(run.mail_id);
    if (!mail) {
      give_up(gateway, std::move(run), AutomationRun::kSkipped,
              "It was deleted, or moved out of the grant's reach, before its turn came.");
      return std::nullopt;
    }
    auto confinement = confinement_for(gateway.mailboxes, *caller, *mail);
    confinement.trial = run.trial;
    const auto sandbox = sandbox_of(gateway, *automation);
    const auto grant = grant_of_run(*caller, sandbox, run.trial);
    return gateway.db.write([&](Tx& tx) {
      auto begun = run;
      const auto name = ++begun.attempts > 1 ? cat(run.id, '-', begun.attempts) : run.id;
      auto token = gateway.tokens.confine(tx, *caller, name, grant, confinement);
      begun.state = AutomationRun::kRunning;
      begun.token_id = token.id;
      begun.started = gateway.now();
      save(gateway, tx, begun);
      return Begun{std::move(begun), std::move(token.secret), sandbox};
    });
  } catch (const Error& error) {
    // `denied` is a pause, which it waits out.
    if (error.code() != Code::denied) {
      give_up(gateway, std::move(run), AutomationRun::kFailed, error.what());
    }
    return std::nullopt;
  }
}

void end_run(Gateway& gateway, AutomationRun run, Ending ending) {
  const auto token_id = run.token_id.value();
  const bool again = gateway.db.write([&](Tx& tx) {
    gateway.tokens.expire(tx, token_id);
    const auto caller = load_caller(tx.db, token_id, gateway.now());
    const bool hindered = ending.interrupted || (caller && caller->user.paused);
    return hindered && !run.trial && run.attempts < kMostAttempts &&
           has_made_nothing(tx.db, token_id);
  });
  if (again) {
    run.state = AutomationRun::kWaiting;
    return gateway.db.write([&](Tx& tx) { save(gateway, tx, run); });
  }

  run.state = ending.failure.empty() ? AutomationRun::kDone : AutomationRun::kFailed;
  run.why = std::move(ending.failure);
  run.exit_code = ending.exit_code;
  run.output = std::move(ending.output);
  const auto actions = actions_of(*gateway.db.read(), token_id);
  for (const auto& action : actions) {
    if (run.state == AutomationRun::kDone && action.kind == Letter::kKind &&
        action.state == State::held) {
      run.why = apply_standing(gateway, action);
    }
  }
  run.ended = gateway.now();
  gateway.db.write([&](Tx& tx) {
    save(gateway, tx, run);
    if (!run.trial || actions.empty()) return;
    const auto is_its = [&](const Action& action) {
      return std::ranges::find(actions, action.id, &Action::id) != actions.end();
    };
    gateway.outbox.stop_waiting(tx, actions.front().user_id, is_its, "It came from a trial.");
  });
}

void recover_runs(Gateway& gateway) {
  auto runs = store::running_runs(*gateway.db.read());
  for (auto& run : runs) {
    end_run(gateway, std::move(run),
            {.failure = "Postern stopped while it ran.", .interrupted = true});
  }
}

void require_first_reply(sql::Connection& db, const Caller& caller) {
  if (!caller.authority.confinement) return;
  for (const auto& action : actions_of(db, caller.family_id())) {
    if (action.kind != Letter::kKind || action.state == State::withdrawn ||
        action.state == State::rejected) {
      continue;
    }
    throw Error(Code::limited, cat("A run can propose one mail, and this one has (", action.id,
                                   "). To replace it, withdraw it first."));
  }
}

}  // namespace postern::automation
