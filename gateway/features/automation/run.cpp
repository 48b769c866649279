#include "gateway/features/automation/run.hpp"

#include "gateway/features/automation/standing.hpp"
#include "gateway/features/automation/triggers.hpp"
#include "gateway/features/automation/variables.hpp"
#include "gateway/features/mail/payload.hpp"
#include "gateway/features/mail/warnings.hpp"
#include "gateway/features/models/store.hpp"
#include "gateway/features/registry/action_lists.hpp"
#include "policy/values/unicode.hpp"

namespace postern::automation {
namespace {

// So that one stranger's run cannot spend what the automation has for a day.
constexpr int kMailsARun = 4;
constexpr int kCalendarChangesARun = 4;
constexpr int kModelCallsARun = 50;
constexpr std::int64_t kMostAttempts = 3;
// Between the attempts of a run whose model is busy, unless its vendor names a longer time.
constexpr std::chrono::minutes kPauses[] = {std::chrono::minutes(1), std::chrono::minutes(5),
                                            std::chrono::minutes(20), std::chrono::hours(1),
                                            std::chrono::hours(4)};
// So that a flood cannot hold up an automation for good.
constexpr Seconds kLongestPutOff = std::chrono::days(14);
// A token outlasts its run's time limit by this much, should nothing end it.
constexpr Seconds kGrace{60};

policy::Grant grant_of_run(const Caller& automation, const SandboxOptions& sandbox,
                           const AutomationRun& run) {
  auto grant = *automation.authority.links.front().grants.front();
  if (run.task == AutomationRun::kLesson || run.task == AutomationRun::kStudy)
    grant = {.accounts = grant.accounts,
             .memory = grant.memory,
             .read = grant.read,
             .models = grant.models};
  for (auto& route : grant.http) route.allow = route.allow && !run.is_wide();
  for (auto& table : grant.upstreams) table.allow = table.allow && !run.is_wide();
  grant.expires = sandbox.limits.time + kGrace;
  if (grant.send) grant.send->per_day = std::min(grant.send->per_day, kMailsARun);
  if (auto& calendar = grant.calendar) {
    calendar->per_day = std::min(calendar->per_day, kCalendarChangesARun);
  }
  for (auto& model : grant.models) model.per_day = std::min(model.per_day, kModelCallsARun);
  if (run.trial) {
    // These would happen without a card.
    grant.organize.reset();
    std::erase_if(grant.http, [](const policy::HttpGrant& route) { return route.allow; });
    std::erase_if(grant.upstreams, [](const policy::UpstreamGrant& table) { return table.allow; });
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
  run.due.reset();
  with.core.db.write([&](Tx& tx) { save(with, tx, run); });
}

// In the transaction that ends its token, so that nothing is proposed after the look.
bool has_made_nothing(sql::Connection& db, std::int64_t token_id) {
  return store::actions_of_run(db, token_id).empty() && store::drafts_of_run(db, token_id).empty();
}

// Puts off every run that a cap has no room for, and says whether this is one.
bool put_off(const Handles& with, const Automation& automation, const AutomationRun& run) {
  if (!run.is_capped() || run.attempts > 0) return false;
  for (const bool of_sender : {false, true}) {
    const auto key = of_sender ? run.sender_key : "";
    const auto cap = of_sender ? automation.per_sender : automation.per_day;
    const auto starts =
        store::starts_in_day(*with.core.db.read(), automation.id, key, with.core.now());
    if (std::ssize(starts) < cap) continue;
    const auto why = cat("It is put off. ", of_sender ? "Its sender" : "The automation",
                         " has started ", counted(cap, "run"), " in 24 hours, which is the cap (",
                         of_sender ? "--per-sender" : "--per-day", ").");
    with.core.db.write([&](Tx& tx) {
      store::put_off(tx.db, automation.id, key,
                     starts[static_cast<std::size_t>(cap - 1)] + std::chrono::days(1), why);
      with.core.notify_after(tx, automation.user_id);
    });
    return true;
  }
  return false;
}

// The replies of a run that wait as it wrote them.
std::vector<Action> untouched_replies(sql::Connection& db, const AutomationRun& run) {
  auto actions = store::actions_of_run(db, run.token_id.value_or(0));
  std::erase_if(actions, [&](const Action& action) {
    return action.kind != MailPayload::kKind || action.state != State::held || action.version > 1 ||
           store::is_being_rejected(db, action.id);
  });
  return actions;
}

// Why there is no longer anything to do, if so.
std::string why_needless(const Handles& with, const Caller& caller, const AutomationRun& run,
                         const mirror::Mail& mail) {
  const auto db = with.core.db.read();
  if (const auto source = store::action_by_id(*db, run.source);
      source && source->state == State::done && run.task != AutomationRun::kLesson) {
    const auto asker = store::token_by_id(*db, source->token_id).value().run_id.value_or(0);
    const auto replied =
        contains(mapped(store::actions_of_run(*db, asker), &Action::kind), MailPayload::kKind);
    if (replied && store::was_shown(*db, asker, owners_words("your answer", source->note)))
      return "The run that asked had your answer already.";
  }
  if (!run.is_capped()) return {};
  if (run.task == AutomationRun::kFollowUp &&
      !newer_than(with.mailboxes.owner_view(caller.user.id), mail).empty())
    return "Its thread has gone on.";
  return run.due && mail.summary.answered ? "It was answered while it waited." : "";
}

void note_what_it_is_told(Tx& tx, const AutomationRun& run, Time now) {
  for (const auto& [name, what] :
       {std::pair(variable::kNote, "your note"), {variable::kAnswer, "your answer"}}) {
    if (!run.given.contains(name)) continue;
    store::add_shown(tx.db, run.token_id.value(), {"", std::string(Shown::kOwner)}, now);
    store::add_shown(tx.db, run.token_id.value(), owners_words(what, run.given.at(name)), now);
  }
}

// Its reply answers the earlier mails of its batch too, so one card is enough.
void withdraw_earlier_replies(const Handles& with, Tx& tx, const AutomationRun& run,
                              std::int64_t user_id) {
  Strings ids;
  for (const auto& other : store::runs_of_batch(tx.db, run.batch)) {
    if (!contains(earlier_ids(run), other.mail_id)) continue;
    for (const auto& reply : untouched_replies(tx.db, other)) ids.push_back(reply.id);
  }
  if (ids.empty()) return;
  with.outbox.stop_waiting(
      tx, user_id, [&](const Action& action) { return contains(ids, action.id); },
      "A newer reply answers this mail together with those that followed it.");
}

// When to try a run again that has made nothing, if at all.
std::optional<Time> next_attempt(const Handles& with, sql::Connection& db, const AutomationRun& run,
                                 const RunOutcome& outcome) {
  const auto now = with.core.now();
  const auto caller = load_caller(db, run.token_id.value(), now);
  if (outcome.interrupted || (caller && caller->user.paused))
    return run.attempts < kMostAttempts ? std::optional(now) : std::nullopt;
  const auto busy_until = store::model_use(db, run.token_id.value()).busy_until;
  if (outcome.failure.empty() || !busy_until || run.attempts > std::ssize(kPauses))
    return std::nullopt;
  return std::max<Time>(*busy_until, now + kPauses[run.attempts - 1]);
}

}  // namespace

std::string as_variable(std::string_view text) {
  auto value = repair_utf8(utf8_prefix(text, kLongestVariable));
  std::erase(value, '\0');
  return value;
}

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
  if (run.due && run.attempts == 0 && with.core.now() > run.created + kLongestPutOff) {
    give_up(with, std::move(run), AutomationRun::kSkipped,
            cat("The caps had no room for it in ", describe_duration(kLongestPutOff), "."));
    return std::nullopt;
  }
  if (put_off(with, *automation, run)) return std::nullopt;
  try {
    std::optional<policy::Confinement> confinement;
    if (!run.is_wide()) {
      const auto mail = with.mailboxes.view(*caller).read(run.mail_id);
      const auto why =
          mail ? why_needless(with, *caller, run, *mail)
               : "It was deleted, or moved out of the grant's reach, before its turn came.";
      if (!why.empty()) {
        const auto state =
            run.source.empty() || mail ? AutomationRun::kSkipped : AutomationRun::kFailed;
        give_up(with, std::move(run), state, why);
        return std::nullopt;
      }
      for (const auto& other :
           store::runs_of_batch(*with.core.db.read(), run.is_capped() ? run.batch : "")) {
        if (other.mail_id != run.mail_id && !untouched_replies(*with.core.db.read(), other).empty())
          add_earlier(run, other);
      }
      confinement = confinement_for(with, *automation, *caller, run, *mail);
      if (is_bulk(mail->message)) run.given[variable::kBulk] = "1";
    }
    auto sandbox = sandbox_of(with, *automation);
    for (const auto& [name, value] : run.given) sandbox.variables[name] = value;
    sandbox.variables[variable::kTask] = run.task;
    if (confinement) {
      sandbox.variables[variable::kMessageId] = run.mail_id;
      sandbox.variables[variable::kAudience] = as_variable(join(confinement->audience, " "));
    }
    const auto grant = grant_of_run(*caller, sandbox, run);
    return with.core.db.write([&](Tx& tx) -> std::optional<StartedRun> {
      // Its owner may have stopped it just now.
      if (store::automation_run(tx.db, run.id).value_or(AutomationRun()).state !=
          AutomationRun::kWaiting)
        return std::nullopt;
      auto begun = run;
      const auto name = ++begun.attempts > 1 ? cat(run.id, '-', begun.attempts) : run.id;
      auto token = with.tokens.confine(tx, *caller, name, grant, confinement);
      begun.state = AutomationRun::kRunning;
      begun.token_id = token.id;
      begun.started = with.core.now();
      begun.due.reset();
      begun.why.clear();
      note_what_it_is_told(tx, begun, with.core.now());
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
  const auto again = with.core.db.write([&](Tx& tx) {
    with.tokens.expire(tx, token_id);
    return !run.trial && !outcome.stopped && has_made_nothing(tx.db, token_id)
               ? next_attempt(with, tx.db, run, outcome)
               : std::nullopt;
  });
  run.output = std::move(outcome.output);
  if (again) {
    run.state = AutomationRun::kWaiting;
    if (*again > with.core.now()) {
      run.due = again;
      run.why = "It is put off. Its model was busy or out of reach.";
    }
    return with.core.db.write([&](Tx& tx) { save(with, tx, run); });
  }

  run.state = outcome.failure.empty() ? AutomationRun::kDone : AutomationRun::kFailed;
  run.why = std::move(outcome.failure);
  const auto problem = store::model_use(*with.core.db.read(), token_id).problem;
  if (!run.why.empty() && !problem.empty()) run.why = cat(problem, ' ', run.why);
  if (outcome.stopped) run.mark_stopped();
  run.exit_code = outcome.exit_code;
  const auto actions = store::actions_of_run(*with.core.db.read(), token_id);
  for (const auto& action : actions) {
    if (run.state != AutomationRun::kDone || action.kind != MailPayload::kKind ||
        action.state != State::held)
      continue;
    if (!earlier_ids(run).empty())
      with.core.db.write([&](Tx& tx) { withdraw_earlier_replies(with, tx, run, action.user_id); });
    run.why = apply_standing(with, action);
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
