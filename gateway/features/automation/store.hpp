// Automations and their runs.
#pragma once

#include <map>
#include "gateway/base/sqlite.hpp"

namespace postern {

// Which new mail starts a run. An empty field lets all mail pass.
struct MailFilter {
  std::string account;
  Strings folders;
  Strings senders;  // Address patterns.
  std::string subject;
};

// What starts a run, and how far it reads. The defaults are what an earlier format meant.
struct Trigger {
  bool reads_people = false;  // All that the audience has seen, and not only the thread.
  bool bulk = false;          // List mail and automatic mail start runs too.
  // Instead of new mail:
  std::optional<Seconds> unanswered;  // the owner's mail that has had no answer for so long,
  std::string schedule;               // or these times, as canonical_schedule() gives them.
};

struct Automation {
  std::int64_t id = 0;  // Also that of its root token, which has its name and its grant.
  std::int64_t user_id = 0;
  std::string name;
  MailFilter filter;
  std::string sealed_sandbox;  // The command and its options, whose variables may be secrets.
  std::int64_t per_sender = 0;
  std::int64_t per_day = 0;
  bool paused = false;
  Time since;          // Mail that came earlier starts nothing.
  std::string cursor;  // Of the mirror's arrivals,
  Time
      cursor_saved;  // and when it was stored. With another trigger, when that was last looked for.
  Trigger trigger;
};

// One start of an automation's program, or a mail that passed its filter and was skipped.
struct AutomationRun {
  static constexpr std::string_view kWaiting = "waiting", kRunning = "running", kDone = "done",
                                    kFailed = "failed", kSkipped = "skipped", kStopped = "stopped";
  // Its task. A lesson learns from a note or an edit, and a study from the owner's sent mail.
  static constexpr std::string_view kMail = "mail", kFollowUp = "follow-up", kSchedule = "schedule",
                                    kLesson = "lesson", kStudy = "style";
  std::string id;
  std::int64_t automation_id = 0;
  bool trial = false;
  std::string mail_id;
  std::string message_id;
  std::string sender;
  std::string sender_key;  // What the cap for each sender counts by.
  Time created;

  std::string state;
  std::int64_t attempts = 0;
  std::optional<std::int64_t> token_id;
  std::optional<Time> started, ended;
  std::optional<std::int64_t> exit_code;
  std::string output;
  std::string why;  // Why it waits, was skipped or failed, or what its standing approval did.

  std::string task{kMail};
  std::string batch;       // The same for mails of one thread and one audience.
  std::string source;      // The action or the run from which its owner started it,
  std::int64_t place = 0;  // and the number of the action whose place in the queue it takes.
  std::map<std::string, std::string> given;  // Variables, beside those of every run.
  std::optional<Time> due;                   // It is put off until then.

  void mark_stopped() {
    state = kStopped;
    why = "You stopped it.";
  }
  // It has no mail, and no audience but the owner.
  bool is_wide() const { return mail_id.empty(); }
  // Others can cause it, so the automation's caps apply.
  bool is_capped() const { return !trial && source.empty() && !is_wide(); }
};

// Of some span of time.
struct AutomationRecord {
  std::int64_t sent = 0, unedited = 0, rejected = 0;  // Its mails.
};

namespace store {

std::optional<Automation> automation_by_id(sql::Connection& db, std::int64_t id);
std::vector<Automation> automations(sql::Connection& db, std::int64_t user_id);
std::vector<std::int64_t> users_with_automations(sql::Connection& db);
void insert_automation(sql::Connection& db, const Automation& automation);
// Stores all but its pause.
void update_automation(sql::Connection& db, const Automation& automation);
void pause_automation(sql::Connection& db, std::int64_t id, bool paused, Time since);
void save_cursor(sql::Connection& db, std::int64_t id, std::string_view cursor, Time now);

std::optional<AutomationRun> automation_run(sql::Connection& db, std::string_view id);
// The latest first, of one automation or with 0 of all the user's.
std::vector<AutomationRun> automation_runs(sql::Connection& db, std::int64_t user_id,
                                           std::int64_t automation_id, std::int64_t limit);
// The oldest waiting run of each automation that may run now, the oldest first. A run waits for any
// other that is under way for its mail or its batch.
std::vector<AutomationRun> next_runs(sql::Connection& db, Time now);
// The run whose token that is, or was narrowed from.
std::optional<AutomationRun> run_of_token(sql::Connection& db, std::int64_t token_id);
std::optional<std::int64_t> place_of_run(sql::Connection& db, std::int64_t token_id);
// The latest few that were not skipped, the oldest first.
std::vector<AutomationRun> runs_of_batch(sql::Connection& db, std::string_view batch);
// Whether that action has started a run with this one's task.
bool has_sequel(sql::Connection& db, const AutomationRun& run);
std::vector<AutomationRun> running_runs(sql::Connection& db);
// These two leave out trials. The second also leaves out mail that was skipped for its own sake.
bool has_met(sql::Connection& db, std::int64_t automation_id, std::string_view mail_id);
bool has_run_for(sql::Connection& db, const AutomationRun& twin);
// When the capped runs of the 24 hours before `now` began, the latest first. With an empty key, of
// all senders.
std::vector<Time> starts_in_day(sql::Connection& db, std::int64_t automation_id,
                                std::string_view sender_key, Time now);
// Every capped run that has not begun: of that sender, or with an empty key of all.
void put_off(sql::Connection& db, std::int64_t automation_id, std::string_view sender_key, Time due,
             std::string_view why);
std::int64_t count_put_off(sql::Connection& db, std::int64_t user_id);
// The runs that have failed, or wait for another attempt, since the last that ended well. The
// latest first.
std::vector<AutomationRun> latest_failures(sql::Connection& db, std::int64_t automation_id,
                                           Time since);
AutomationRecord automation_record(sql::Connection& db, const Automation& automation, Time since);
void insert_automation_run(sql::Connection& db, const AutomationRun& run);
// Stores what can change.
void update_automation_run(sql::Connection& db, const AutomationRun& run);
// Forgets all but the latest `skips` of the skipped mail.
void prune_automation_runs(sql::Connection& db, std::int64_t automation_id, std::int64_t skips);

// What a run's token and those narrowed from it have made, the oldest first.

Strings drafts_of_run(sql::Connection& db, std::int64_t token_id);
void erase_run_output(sql::Connection& db, std::int64_t user_id);

}  // namespace store
}  // namespace postern
