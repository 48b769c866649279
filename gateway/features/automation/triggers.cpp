#include "gateway/features/automation/triggers.hpp"

#include "gateway/base/hours.hpp"
#include "gateway/core/identity/usage.hpp"
#include "gateway/features/automation/variables.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"
#include "gateway/features/registry/history.hpp"
#include "policy/links.hpp"

namespace postern::automation {
namespace {

constexpr std::size_t kBatch = 50;
constexpr std::size_t kTrialCandidates = 100;

constexpr std::int64_t kSkipsKept = 500;
// A cursor moves with the clock. Without new mail it is stored only this often.
constexpr Seconds kCursorAge = std::chrono::minutes(10);
// Mail that had been unanswered for this much longer before anyone looked is left alone.
constexpr Seconds kOverdue = std::chrono::days(14);
constexpr std::size_t kMostEarlier = 20;

bool passes(const MailFilter& filter, const mirror::Summary& mail) {
  if (!filter.account.empty() && !iequals(filter.account, mail.account)) return false;
  const auto is_named = [&](const Folder& folder) {
    return policy::names_folder(filter.folders, folder);
  };
  if (!filter.folders.empty() && std::ranges::none_of(mail.folders, is_named)) return false;
  if (!filter.senders.empty()) {
    const auto sender = Address::parse(mail.from.address);
    if (!sender || !policy::AddressSet::parse(filter.senders).value().allows(*sender)) return false;
  }
  return mirror::fold(mail.subject).find(mirror::fold(filter.subject)) != std::string::npos;
}

// Why this mail starts no run, if it does not.
std::string why_skipped(const Trigger& trigger, const mime::Message& message, const Strings& own) {
  const auto is_own = [&](const Contact& contact) { return contains(own, lower(contact.address)); };
  if (trigger.unanswered) {
    return std::ranges::all_of(message.bcc, is_own)
               ? ""
               : "It has a Bcc, which its recipients have not seen.";
  }
  if (std::ranges::any_of(message.from, is_own)) return "It is from one of your own addresses.";
  if (message.automatic && !trigger.bulk) return "It is a bounce, list mail or automatic mail.";
  if (message.from.size() != 1 || !Address::parse(message.from.front().address)) {
    return "It does not name one sender who can be answered.";
  }
  if (is_bulk(message) && !trigger.bulk) return "Its sender takes no replies.";
  return message.unreadable.empty() ? "" : cat("It cannot be read. ", message.unreadable);
}

// A plus-tag makes no new sender.
std::string sender_key(std::string_view address) {
  const auto at = std::min(address.rfind('@'), address.size());
  return lower(cat(address.substr(0, std::min(at, address.find('+'))), address.substr(at)));
}

AutomationRun run_for(const Automation& automation, const mirror::Mail& mail, const Strings& own,
                      Time now) {
  const bool follows_up = automation.trigger.unanswered.has_value();
  auto audience = audience_of(mail.message, own);
  auto run = new_run(automation, follows_up ? AutomationRun::kFollowUp : AutomationRun::kMail, now);
  run.mail_id = mail.summary.id;
  run.message_id = mail.message.message_id;
  run.sender = follows_up && !audience.empty() ? audience.front() : mail.summary.from.address;
  run.sender_key = sender_key(run.sender);
  run.why = why_skipped(automation.trigger, mail.message, own);
  std::ranges::sort(audience);
  if (!follows_up && !is_bulk(mail.message))
    run.batch =
        hex(crypto::sha256({cat(automation.id), mail.summary.thread_id, join(audience, "\n")})
                .substr(0, 16));
  return run;
}

std::string why_not_now(sql::Connection& db, const Automation& automation, const Caller& caller,
                        const AutomationRun& run) {
  if (automation.paused) return "The automation was paused.";
  if (caller.expires().value_or(Time::max()) <= run.created) {
    return "The automation's grant had expired. `postern token update` renews it.";
  }
  if (run.is_wide()) return {};
  if (store::is_agent_mail(db, automation.user_id, run.message_id)) return "An agent wrote it.";
  return store::has_run_for(db, run) ? "Another copy of it has started a run." : "";
}

void join_waiting(Tx& tx, AutomationRun& run) {
  for (auto& other : store::runs_of_batch(tx.db, run.batch)) {
    if (other.state != AutomationRun::kWaiting || !other.is_capped()) continue;
    add_earlier(run, other);
    other.state = AutomationRun::kSkipped;
    other.why =
        cat("It is answered together with a newer mail of its thread, by the run ", run.id, ".");
    other.ended = run.created;
    store::update_automation_run(tx.db, other);
  }
}

void admit(const Handles& with, Tx& tx, const Automation& automation, const Caller& caller,
           AutomationRun run) {
  if (!run.is_wide() && store::has_met(tx.db, automation.id, run.mail_id)) return;
  if (run.why.empty()) run.why = why_not_now(tx.db, automation, caller, run);
  if (!run.why.empty()) {
    run.state = AutomationRun::kSkipped;
    run.ended = run.created;
    run.batch.clear();
  }
  join_waiting(tx, run);
  store::insert_automation_run(tx.db, run);
  auto event = caller.event(cat("automation.", run.why.empty() ? "triggered" : "skipped"));
  event.verdict = run.why.empty() ? "allow" : "deny";
  event.ids = {run.id, run.mail_id};
  with.core.audit.append(tx, event);
}

// The sync of a run's start covers this write too.
void admit_all(const Handles& with, const Caller& caller, const std::vector<AutomationRun>& runs,
               std::string_view cursor, Time now) {
  with.core.db.write(
      [&](Tx& tx) {
        const auto current = store::automation_by_id(tx.db, caller.root().id);
        if (!current) return;
        for (const auto& run : runs) admit(with, tx, *current, caller, run);
        store::save_cursor(tx.db, current->id, cursor, now);
        store::prune_automation_runs(tx.db, current->id, kSkipsKept);
      },
      Survives::crash);
}

void collect_new_mail(const Handles& with, const Automation& automation, const Caller& caller) {
  const auto view = with.mailboxes.view(caller);
  const auto own = own_addresses(with.mailboxes.of(automation.user_id));
  for (auto cursor = automation.cursor;;) {
    const auto page = view.arrivals(cursor, kBatch);
    const auto now = with.core.now();
    if (page.messages.empty() && std::chrono::abs(now - automation.cursor_saved) < kCursorAge)
      return;
    std::vector<AutomationRun> runs;
    for (const auto& arrived : page.messages) {
      // A mirror that was behind finds old mail late.
      if (arrived.received < automation.since || !passes(automation.filter, arrived)) continue;
      if (const auto mail = view.read(arrived.id))
        runs.push_back(run_for(automation, *mail, own, now));
    }
    admit_all(with, caller, runs, page.next_cursor, now);
    if (page.messages.size() < kBatch) return;
    cursor = page.next_cursor;
  }
}

void collect_unanswered(const Handles& with, const Automation& automation, const Caller& caller) {
  const auto now = with.core.now();
  const bool has_looked = automation.cursor.empty();
  if (automation.paused || (has_looked && std::chrono::abs(now - automation.cursor_saved) <
                                              time_between_looks(automation)))
    return;
  const auto view = with.mailboxes.view(caller);
  // An answer that the mirror lacks is not known to be missing.
  if (view.partial() || view.is_stale()) return;
  const auto own = own_addresses(with.mailboxes.of(automation.user_id));
  const auto before = now - automation.trigger.unanswered.value();
  mirror::Search search{.query = "in:Sent is:awaiting-reply",
                        .since = before - kOverdue,
                        .before = before,
                        .limit = 100,
                        .own_addresses = own};
  std::vector<AutomationRun> runs;
  do {
    const auto page = view.search(search);
    for (const auto& sent : page.messages) {
      if (!passes(automation.filter, sent) ||
          store::has_met(*with.core.db.read(), automation.id, sent.id))
        continue;
      if (const auto mail = view.read(sent.id))
        runs.insert(runs.begin(), run_for(automation, *mail, own, now));
    }
    search.cursor = page.next_cursor;
  } while (!search.cursor.empty());
  admit_all(with, caller, runs, "", now);
}

AutomationRun scheduled_run(const Automation& automation, const WallClock& clock, Time at,
                            Time now) {
  auto run = new_run(automation, AutomationRun::kSchedule, now);
  const auto before = latest_in_schedule(automation.trigger.schedule, clock, at - Seconds(1));
  run.given[variable::kSince] = rfc3339(std::min(before, automation.cursor_saved));
  return run;
}

// Of the times that passed while Postern was not running, the last gets its run.
void collect_schedule(const Handles& with, const Automation& automation, const Caller& caller) {
  const auto now = with.core.now();
  const WallClock clock(caller.user.time_zone);
  const auto at = latest_in_schedule(automation.trigger.schedule, clock, now);
  // A look that lies more than a day ahead was dated by a wrong clock.
  const bool has_run =
      at <= automation.cursor_saved && automation.cursor_saved < now + std::chrono::days(1);
  if (automation.paused || at <= automation.since || has_run) return;
  admit_all(with, caller, {scheduled_run(automation, clock, at, now)}, "", at);
}

AutomationRun run_on_mail(const Handles& with, const Automation& automation, const Caller& caller,
                          std::string_view mail_id) {
  const auto mail = with.mailboxes.view(caller).read(mail_id);
  if (!mail) throw Error(Code::not_found, "The automation's grant shows no mail with that id.");
  auto run = run_for(automation, *mail, own_addresses(with.mailboxes.of(automation.user_id)),
                     with.core.now());
  if (automation.trigger.unanswered && !passes(automation.filter, mail->summary))
    run.why = "It is not in Sent, or does not pass the filters.";
  if (!run.why.empty()) throw invalid(cat("That mail would start no run. ", run.why));
  return run;
}

Caller valid_caller(const Handles& with, const Automation& automation) {
  auto caller = load_caller(*with.core.db.read(), automation.id, with.core.now()).value();
  if (const auto refusal = caller.refusal(with.core.now())) throw Error(*refusal);
  return caller;
}

void store_requested(const Handles& with, const Automation& automation, const AutomationRun& run) {
  with.core.db.write([&](Tx& tx) {
    store::insert_automation_run(tx.db, run);
    with.core.notify_after(tx, automation.user_id);
  });
}

}  // namespace

AutomationRun new_run(const Automation& automation, std::string_view task, Time now) {
  return {.id = crypto::random_id("r", 6),
          .automation_id = automation.id,
          .created = now,
          .state = std::string(AutomationRun::kWaiting),
          .task = std::string(task)};
}

Strings earlier_ids(const AutomationRun& run) {
  const auto found = run.given.find(variable::kEarlierIds);
  if (found == run.given.end()) return {};
  const auto ids = split(found->second, ' ');
  return {ids.begin(), ids.end()};
}

void add_earlier(AutomationRun& run, const AutomationRun& earlier) {
  auto ids = earlier_ids(earlier);
  ids.push_back(earlier.mail_id);
  for (auto& id : earlier_ids(run)) {
    if (!contains(ids, id)) ids.push_back(std::move(id));
  }
  ids.erase(ids.begin(),
            ids.end() - static_cast<std::ptrdiff_t>(std::min(ids.size(), kMostEarlier)));
  run.given[variable::kEarlierIds] = join(ids, " ");
}

Seconds time_between_looks(const Automation& automation) {
  return std::clamp(automation.trigger.unanswered.value_or(Seconds::max()) / 10, Seconds(1),
                    kCursorAge);
}

void collect_triggers(const Handles& with, const Automation& automation) {
  const auto caller = load_caller(*with.core.db.read(), automation.id, with.core.now());
  if (!caller) return;
  const auto& trigger = automation.trigger;
  (trigger.unanswered         ? collect_unanswered
   : trigger.schedule.empty() ? collect_new_mail
                              : collect_schedule)(with, automation, *caller);
}

std::vector<mirror::Summary> trial_candidates(const Handles& with, const Automation& automation,
                                              const std::string& words, std::size_t most) {
  const auto caller = valid_caller(with, automation);
  const auto view = with.mailboxes.view(caller);
  const auto own = own_addresses(with.mailboxes.of(automation.user_id));
  const auto& filter = automation.filter;
  const auto sender = filter.senders.size() == 1 ? filter.senders.front() : "";
  auto page = view.search(
      {.query = automation.trigger.unanswered ? cat("is:awaiting-reply ", words) : words,
       .account = filter.account,
       .folder = filter.folders.size() == 1 ? filter.folders[0] : "",
       .from = sender.starts_with('*') ? sender.substr(1) : sender,
       .limit = kTrialCandidates,
       .now = with.core.now(),
       .time_zone = caller.user.time_zone,
       .own_addresses = own});
  std::vector<mirror::Summary> candidates;
  for (auto& found : page.messages) {
    const auto mail =
        candidates.size() < most && passes(filter, found) ? view.read(found.id) : std::nullopt;
    if (mail && why_skipped(automation.trigger, mail->message, own).empty())
      candidates.push_back(std::move(found));
  }
  return candidates;
}

AutomationRun request_trial(const Handles& with, const Automation& automation,
                            std::string_view mail_id, const std::string& words) {
  const auto now = with.core.now();
  const auto caller = valid_caller(with, automation);
  AutomationRun run;
  if (!automation.trigger.schedule.empty()) {
    if (!mail_id.empty() || !words.empty())
      throw invalid("This automation starts at set times, and not on a mail. Name none.");
    run = scheduled_run(automation, WallClock(caller.user.time_zone), now - std::chrono::hours(12),
                        now);
  } else if (!mail_id.empty()) {
    run = run_on_mail(with, automation, caller, mail_id);
  } else {
    const auto newest = trial_candidates(with, automation, words, 1);
    if (newest.empty())
      throw Error(Code::not_found,
                  "No recent mail would start this automation. Choose one with --search WORDS or "
                  "--mail ID.");
    run = run_on_mail(with, automation, caller, newest.front().id);
  }
  run.trial = true;
  run.batch.clear();
  store_requested(with, automation, run);
  return run;
}

AutomationRun request_retry(const Handles& with, const Automation& automation,
                            const AutomationRun& ended) {
  if (!ended.ended) throw Error(Code::conflict, "That run has not ended. Stop it first.");
  if (automation.paused && !ended.trial)
    throw Error(Code::conflict, "Its automation is paused. Resume it first.");
  const auto caller = valid_caller(with, automation);
  auto run = ended.is_wide() ? new_run(automation, ended.task, with.core.now())
                             : run_on_mail(with, automation, caller, ended.mail_id);
  if (ended.task == AutomationRun::kLesson) run.task = ended.task;
  if (ended.trial) run.batch.clear();
  run.trial = ended.trial;
  run.source = ended.id;
  run.place = ended.place;
  run.given = ended.given;
  store_requested(with, automation, run);
  return run;
}

}  // namespace postern::automation
