#include "gateway/features/automation/triggers.hpp"

#include "gateway/core/identity/usage.hpp"
#include "gateway/features/mail/mirror/store/terms.hpp"
#include "policy/links.hpp"

namespace postern::automation {
namespace {

constexpr std::size_t kBatch = 50;
constexpr std::size_t kTrialCandidates = 100;

constexpr std::int64_t kSkipsKept = 500;
// A cursor moves with the clock. Without new mail it is stored only this often.
constexpr Seconds kCursorAge = std::chrono::minutes(10);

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

// RFC 3834 section 2, and the names that say that nobody reads an answer.
bool is_unattended(const Contact& contact) {
  auto name = lower(contact.address.substr(0, contact.address.rfind('@')));
  if (name.starts_with("owner-") || name.ends_with("-request") || name.ends_with("-bounces")) {
    return true;
  }
  std::erase_if(name, [](char c) { return c == '-' || c == '_' || c == '.'; });
  return name.starts_with("noreply") || name.ends_with("noreply") ||
         name.starts_with("donotreply") || name == "mailerdaemon" || name == "postmaster";
}

// Why no automation answers this mail, if none does.
std::string why_unanswered(const mime::Message& message, const Strings& own) {
  const auto is_own = [&](const Contact& contact) { return contains(own, lower(contact.address)); };
  const auto& answered = message.reply_to.empty() ? message.from : message.reply_to;
  if (std::ranges::any_of(message.from, is_own)) return "It is from one of your own addresses.";
  if (message.automatic) return "It is a bounce, list mail or automatic mail.";
  if (message.from.size() != 1 || !Address::parse(message.from.front().address)) {
    return "It does not name one sender who can be answered.";
  }
  if (std::ranges::any_of(answered, is_unattended)) return "Its sender takes no replies.";
  return message.unreadable.empty() ? "" : cat("It cannot be read. ", message.unreadable);
}

// A plus-tag makes no new sender.
std::string sender_key(std::string_view address) {
  const auto at = std::min(address.rfind('@'), address.size());
  return lower(cat(address.substr(0, std::min(at, address.find('+'))), address.substr(at)));
}

AutomationRun run_for(const Automation& automation, const mirror::Mail& mail, const Strings& own,
                      Time now) {
  const auto& sender = mail.summary.from.address;
  return {.id = crypto::random_id("r", 6),
          .automation_id = automation.id,
          .mail_id = mail.summary.id,
          .message_id = mail.message.message_id,
          .sender = sender,
          .sender_key = sender_key(sender),
          .created = now,
          .state = std::string(AutomationRun::kWaiting),
          .why = why_unanswered(mail.message, own)};
}

// Why the automation has no room for this run, if it has none.
std::string why_no_room(sql::Connection& db, const Automation& automation, const Caller& caller,
                        const AutomationRun& run) {
  const auto used = [&](std::string_view sender) {
    return store::runs_in_day(db, automation.id, sender, run.created);
  };
  if (automation.paused) return "The automation was paused.";
  if (caller.expires().value_or(Time::max()) <= run.created) {
    return "The automation's grant had expired. `postern token update` renews it.";
  }
  if (store::is_agent_mail(db, automation.user_id, run.message_id)) return "An agent wrote it.";
  if (store::has_run_for(db, run)) return "Another copy of it has started a run.";
  if (used(run.sender_key) >= automation.per_sender) {
    return cat("Its sender had started ", counted(automation.per_sender, "run"),
               " in 24 hours, which is the cap (--per-sender).");
  }
  if (used("") >= automation.per_day) {
    return cat("The automation had started ", counted(automation.per_day, "run"),
               " in 24 hours, which is the cap (--per-day).");
  }
  return {};
}

void admit(const Handles& with, Tx& tx, const Automation& automation, const Caller& caller,
           AutomationRun run) {
  if (store::has_met(tx.db, automation.id, run.mail_id)) return;
  if (run.why.empty()) run.why = why_no_room(tx.db, automation, caller, run);
  if (!run.why.empty()) {
    run.state = AutomationRun::kSkipped;
    run.ended = run.created;
  }
  store::insert_automation_run(tx.db, run);
  auto event = caller.event(cat("automation.", run.why.empty() ? "triggered" : "skipped"));
  event.verdict = run.why.empty() ? "allow" : "deny";
  event.ids = {run.id, run.mail_id};
  with.core.audit.append(tx, event);
}

}  // namespace

void collect_triggers(const Handles& with, const Automation& automation) {
  const auto caller = load_caller(*with.core.db.read(), automation.id, with.core.now());
  if (!caller) return;
  const auto view = with.mailboxes.view(*caller);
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
      if (const auto mail = view.read(arrived.id)) {
        runs.push_back(run_for(automation, *mail, own, now));
      }
    }
    // The sync of the run's start covers this too.
    with.core.db.write(
        [&](Tx& tx) {
          const auto current = store::automation_by_id(tx.db, automation.id);
          if (!current) return;
          for (const auto& run : runs) admit(with, tx, *current, *caller, run);
          store::save_cursor(tx.db, automation.id, page.next_cursor, now);
          store::prune_automation_runs(tx.db, automation.id, kSkipsKept);
        },
        Survives::crash);
    if (page.messages.size() < kBatch) return;
    cursor = page.next_cursor;
  }
}

AutomationRun request_trial(const Handles& with, const Automation& automation,
                            std::string_view mail_id, const std::string& words) {
  const auto now = with.core.now();
  const auto caller = load_caller(*with.core.db.read(), automation.id, now).value();
  if (const auto refusal = caller.refusal(now)) throw Error(*refusal);
  const auto view = with.mailboxes.view(caller);
  const auto own = own_addresses(with.mailboxes.of(automation.user_id));
  std::optional<AutomationRun> run;
  if (!mail_id.empty()) {
    const auto mail = view.read(mail_id);
    if (!mail) throw Error(Code::not_found, "The automation's grant shows no mail with that id.");
    run = run_for(automation, *mail, own, now);
    if (!run->why.empty()) throw invalid(cat("That mail would start no run. ", run->why));
  } else {
    const auto& filter = automation.filter;
    const auto sender = filter.senders.size() == 1 ? filter.senders.front() : "";
    const auto page = view.search({.query = words,
                                   .account = filter.account,
                                   .folder = filter.folders.size() == 1 ? filter.folders[0] : "",
                                   .from = sender.starts_with('*') ? sender.substr(1) : sender,
                                   .limit = kTrialCandidates,
                                   .now = now,
                                   .time_zone = caller.user.time_zone,
                                   .own_addresses = {own.begin(), own.end()}});
    for (const auto& found : page.messages) {
      const auto mail = passes(filter, found) ? view.read(found.id) : std::nullopt;
      if (!mail || !why_unanswered(mail->message, own).empty()) continue;
      run = run_for(automation, *mail, own, now);
      break;
    }
  }
  if (!run) {
    throw Error(Code::not_found,
                "No recent mail would start this automation. Choose one with "
                "--search WORDS or --mail ID.");
  }
  run->trial = true;
  with.core.db.write([&](Tx& tx) {
    store::insert_automation_run(tx.db, *run);
    with.core.notify_after(tx, automation.user_id);
  });
  return std::move(*run);
}

}  // namespace postern::automation
