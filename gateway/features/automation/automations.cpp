#include "gateway/features/automation/automations.hpp"

#include "gateway/base/fields.hpp"
#include "gateway/features/automation/ready.hpp"
#include "gateway/features/automation/setup.hpp"
#include "gateway/features/automation/standing.hpp"
#include "gateway/features/automation/triggers.hpp"
#include "gateway/features/mail/payload.hpp"
#include "gateway/features/models/store.hpp"
#include "gateway/features/registry/action_lists.hpp"
#include "policy/wording.hpp"

namespace postern {
namespace {

using std::chrono::days;

constexpr Seconds kLongestStanding = days(366);
constexpr Seconds kLongestDelay = days(1);
constexpr Seconds kRecordSpan = days(30);

Standing checked_standing(const NewStanding& wanted, Time now) {
  const auto recipients = policy::AddressSet::parse(wanted.recipients).value_of("recipients");
  if (recipients.empty() || recipients.everyone()) {
    throw invalid("A standing approval names its recipients: addresses, or *@a-domain.example.")
        .at("recipients");
  }
  Standing standing{
      .id = crypto::random_id("s", 6),
      .recipients = recipients.patterns(),
      .released = wanted.released,
      .per_day = automation::count_in("per_day", wanted.per_day, 10),
      .delay = automation::span_in("delay", wanted.delay, std::chrono::minutes(5), kLongestDelay),
      .created = now,
      .expires = now + automation::span_in("expires", wanted.expires, days(30), kLongestStanding)};
  for (const auto& source : standing.released) {
    if (source == Shown::kCalendar || source == Shown::kServices) continue;
    throw bad_field("release", cat("takes calendar or services, not ", in_quotes(source), "."));
  }
  if (standing.expires <= now + standing.delay) {
    throw invalid("It would expire before its delay is over.")
        .with_hint(" Give a later --expires.")
        .at("expires");
  }
  return standing;
}

const char* state_of(const Automation& automation, Time expires, Time now) {
  return expires <= now ? "expired" : automation.paused ? "paused" : "active";
}

}  // namespace

std::string what_starts_it(const Automation& automation) {
  const auto& [account, folders, senders, subject] = automation.filter;
  const auto& trigger = automation.trigger;
  if (!trigger.schedule.empty()) return trigger.schedule;
  auto words = trigger.unanswered
                   ? cat("Your mail with no answer after ", describe_duration(*trigger.unanswered))
                   : cat("New mail in ", join(folders, ", "));
  if (!account.empty()) words += cat(trigger.unanswered ? ", in " : " of ", account);
  if (!senders.empty()) words += " from " + join(senders, ", ");
  if (!subject.empty()) words += cat(" with “", subject, "” in its subject");
  return trigger.bulk ? words + ", bulk mail too" : words;
}

std::string what_it_reads(const Trigger& trigger) {
  if (!trigger.schedule.empty())
    return "A run reads all that its grant shows. Whatever it writes waits for you.";
  return cat("A run reads its mail, and ",
             trigger.reads_people ? "any other" : "the earlier ones of its thread",
             " that all on it have seen. It writes only to them.");
}

Strings what_it_opens(const policy::Grant& grant, const SandboxOptions& sandbox) {
  const policy::Grant besides{.may_tell = grant.may_tell,
                              .memory = grant.memory,
                              .organize = grant.organize,
                              .calendar = grant.calendar,
                              .http = grant.http,
                              .models = grant.models,
                              .upstreams = grant.upstreams};
  auto opens = policy::describe(besides);
  if (!grant.organize && !grant.calendar) opens.erase(opens.begin());  // It speaks of mail.
  if (!grant.upstreams.empty()) {
    opens.emplace_back(
        "An MCP server can carry what one run told it to the next, and so from one person to "
        "another.");
  }
  if (policy::reveals_known(grant)) {
    opens.emplace_back("Can learn whether you have written to the people on its mail.");
  }
  if (!sandbox.read.empty()) {
    opens.push_back(cat("May read ", policy::listed_names(sandbox.read), "."));
  }
  Strings variables;
  for (const auto& [name, value] : sandbox.variables) {
    if (name != "POSTERN_MODEL") variables.push_back(name);
  }
  if (!variables.empty()) opens.push_back(cat("Has the value of ", policy::listed(variables), "."));
  return opens;
}

Automation Automations::named(const Actor& actor, std::string_view name) const {
  Strings names;
  for (auto& automation : store::automations(*core_.db.read(), actor.user().id)) {
    if (iequals(automation.name, name)) return std::move(automation);
    names.push_back(automation.name);
  }
  throw Error(Code::not_found,
              cat(actor.user().name, " has no automation named ", in_quotes(name), ". ",
                  names.empty() ? "`postern automation add` makes one." : suggestion(name, names)))
      .at("automation");
}

AutomationInfo Automations::info_of(const Automation& automation) const {
  const auto db = core_.db.read();
  const auto token = store::token_by_id(*db, automation.id).value();
  const std::string state = state_of(automation, token.expires.value_or(Time::max()), core_.now());
  const auto failures = store::latest_failures(*db, automation.id, core_.now() - days(7));
  return {automation,
          failures.empty() || state != "active" ? state : "failing",
          token,
          policy::parse_grant_json(token.grant).value(),
          automation::sandbox_of(with_, automation),
          std::ssize(store::starts_in_day(*db, automation.id, "", core_.now())),
          lost_accounts_words(*db, load_caller(*db, automation.id, core_.now()).value()),
          store::automation_record(*db, automation, core_.now() - kRecordSpan),
          store::model_tokens(*db, automation.id, core_.now() - kRecordSpan)};
}

std::vector<AutomationInfo> Automations::list(const Actor& actor) const {
  const auto all = store::automations(*core_.db.read(), actor.user().id);
  return mapped(all, [&](const Automation& one) { return info_of(one); });
}

AutomationInfo Automations::set_paused(const Actor& actor, std::string_view name, bool paused) {
  auto automation = named(actor, name);
  if (automation.paused == paused) return info_of(automation);
  // What came during a pause starts nothing, even if the mirror finds it only now.
  if (!paused) automation.since = core_.now();
  automation.paused = paused;
  core_.db.write([&](Tx& tx) {
    store::pause_automation(tx.db, automation.id, paused, automation.since);
    core_.audit.append(tx, {actor.user().name, automation.name,
                            paused ? "automation.paused" : "automation.resumed", "allow"});
    core_.notify_after(tx, automation.user_id);
  });
  automation::recall_lapsed(with_, automation.user_id);
  return info_of(automation);
}

// Revoking its token is what removes it.
int Automations::remove(const Actor& actor, std::string_view name) {
  const auto automation = named(actor, name);
  return core_.db.write([&](Tx& tx) {
    return with_.outbox.stop_revoked(tx, automation.user_id,
                                     with_.tokens.revoke(tx, actor.user(), automation.name));
  });
}

RunInfo Automations::info_of(const Actor& actor, const AutomationRun& run) const {
  const auto mail = with_.mailboxes.owner_view(actor.user().id).read(run.mail_id);
  const auto db = core_.db.read();
  const auto token_id = run.token_id.value_or(0);
  return {run, store::token_by_id(*db, run.automation_id).value().name,
          mail ? mail->summary.subject : "",
          mapped(store::actions_of_run(*db, token_id), &Action::id),
          store::drafts_of_run(*db, token_id)};
}

std::vector<RunInfo> Automations::runs(const Actor& actor, std::string_view name,
                                       std::string_view limit) const {
  const auto id = name.empty() ? 0 : named(actor, name).id;
  const auto most = automation::count_in("limit", limit, 50);
  const auto all = store::automation_runs(*core_.db.read(), actor.user().id, id, most);
  return mapped(all, [&](const AutomationRun& run) { return info_of(actor, run); });
}

std::optional<RunInfo> Automations::find_run(const Actor& actor, std::string_view id) const {
  const auto run = store::automation_run(*core_.db.read(), id);
  const auto automation =
      run ? store::automation_by_id(*core_.db.read(), run->automation_id) : std::nullopt;
  if (!automation || automation->user_id != actor.user().id) return std::nullopt;
  return info_of(actor, *run);
}

RunInfo Automations::start_trial(const Actor& actor, std::string_view name,
                                 std::string_view mail_id, const std::string& words) {
  const auto automation = named(actor, name);
  if (!scheduler_.is_serving()) {
    throw Error(Code::conflict, "A run needs the gateway. Start `postern serve`, and try again.");
  }
  return info_of(actor, automation::request_trial(with_, automation, mail_id, words));
}

std::vector<mirror::Summary> Automations::trial_candidates(const Actor& actor,
                                                           std::string_view name,
                                                           const std::string& words) const {
  constexpr std::size_t kListed = 20;
  return automation::trial_candidates(with_, named(actor, name), words, kListed);
}

RunInfo Automations::require_run(const Actor& actor, std::string_view id) const {
  auto info = find_run(actor, id);
  if (!info) throw Error(Code::not_found, "You have no such run.");
  return std::move(*info);
}

RunInfo Automations::stop_run(const Actor& actor, std::string_view id) {
  const auto name = require_run(actor, id).automation;
  const bool is_running = core_.db.write([&](Tx& tx) {
    auto run = store::automation_run(tx.db, id);
    if (!run || run->ended) throw Error(Code::conflict, "That run has ended already.");
    core_.audit.append(
        tx, {actor.user().name, name, "automation.stopped", "allow", "owner", {run->id}});
    if (run->state == AutomationRun::kRunning) {
      with_.tokens.expire(tx, run->token_id.value());
      return true;
    }
    run->mark_stopped();
    run->ended = core_.now();
    run->due.reset();
    store::update_automation_run(tx.db, *run);
    core_.notify_after(tx, actor.user().id);
    return false;
  });
  if (is_running) scheduler_.stop_run(std::string(id));
  return require_run(actor, id);
}

RunInfo Automations::retry_run(const Actor& actor, std::string_view id) {
  const auto ended = require_run(actor, id);
  return info_of(actor,
                 automation::request_retry(with_, named(actor, ended.automation), ended.run));
}

std::string Automations::why_not_released(const Action& action) const {
  const auto run = action.kind == MailPayload::kKind
                       ? store::run_of_token(*core_.db.read(), action.token_id)
                       : std::nullopt;
  return run && run->why.starts_with(automation::kHeldBecause)
             ? run->why.substr(automation::kHeldBecause.size())
             : "";
}

Strings Automations::able_to_study(const Actor& actor) const {
  Strings names;
  for (const auto& info : list(actor)) {
    if (info.state != "paused" && info.state != "expired" && is_assistant(info.sandbox) &&
        info.grant.memory == policy::MemoryAccess::propose)
      names.push_back(info.automation.name);
  }
  return names;
}

RunInfo Automations::start_study(const Actor& actor, std::string_view name) {
  const auto able = able_to_study(actor);
  const auto automation = name.empty() && able.empty()
                              ? Automation()
                              : named(actor, name.empty() ? able.front() : name);
  if (!contains(able, automation.name)) {
    throw Error(Code::conflict,
                "A study needs an active automation that runs the built-in assistant, and may "
                "propose memories.")
        .with_hint(" To add one: postern automation add answer --ready answer --model NAME:MODEL");
  }
  const auto run = automation::new_run(automation, AutomationRun::kStudy, core_.now());
  core_.db.write([&](Tx& tx) {
    store::insert_automation_run(tx.db, run);
    core_.audit.append(
        tx,
        {actor.user().name, automation.name, "automation.triggered", "allow", "owner", {run.id}});
    core_.notify_after(tx, automation.user_id);
  });
  return info_of(actor, run);
}

StandingInfo Automations::info_of(const Automation& automation, const Standing& standing) const {
  return {standing, automation.name, state_of(automation, standing.expires, core_.now())};
}

StandingInfo Automations::add_standing(const Actor& actor, const NewStanding& wanted) {
  const auto user = blaming("password", [&] {
    return logins_.check_password(actor.user().name, wanted.password, "standing");
  });
  const auto automation = named(actor, wanted.automation);
  const auto caller = load_caller(*core_.db.read(), automation.id, core_.now()).value();
  if (!policy::has(caller.authority, policy::Ability::send)) {
    throw invalid(cat("The grant of ", automation.name, " sends no mail, so there is nothing to ",
                      "approve. It needs mode = \"approve\" in [mail.send]."))
        .at("automation");
  }
  auto standing = checked_standing(wanted, core_.now());
  standing.automation_id = automation.id;
  core_.db.write([&](Tx& tx) {
    store::insert_standing(tx.db, standing);
    core_.audit.append(tx, {user.name, automation.name, "standing.added", "allow", "owner",
                            Strings{standing.id}, standing.recipients});
  });
  return info_of(automation, standing);
}

std::vector<StandingInfo> Automations::standings(const Actor& actor) const {
  const auto db = core_.db.read();
  std::vector<StandingInfo> all;
  for (const auto& automation : store::automations(*db, actor.user().id)) {
    for (const auto& standing : store::standings(*db, automation.id))
      all.push_back(info_of(automation, standing));
  }
  return all;
}

std::optional<StandingInfo> Automations::remove_standing(const Actor& actor, std::string_view id) {
  for (const auto& info : standings(actor)) {
    if (info.standing.id != id) continue;
    core_.db.write([&](Tx& tx) {
      store::delete_standing(tx.db, id);
      core_.audit.append(tx, {actor.user().name, info.automation, "standing.removed", "allow",
                              "owner", Strings{info.standing.id}});
    });
    automation::recall_lapsed(with_, actor.user().id);
    return info;
  }
  return std::nullopt;
}

}  // namespace postern
