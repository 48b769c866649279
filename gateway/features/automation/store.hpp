// Automations and their runs.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

// Which new mail starts a run. An empty field lets all mail pass.
struct MailFilter {
  std::string account;
  Strings folders;
  Strings senders;  // Address patterns.
  std::string subject;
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
  Time cursor_saved;   // and when it was stored.
};

// What became of one mail that passed an automation's filter.
struct AutomationRun {
  static constexpr std::string_view kWaiting = "waiting", kRunning = "running", kDone = "done",
                                    kFailed = "failed", kSkipped = "skipped";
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
  std::string why;  // Why it was skipped or failed, or what its standing approval did.
};

namespace store {

std::optional<Automation> automation_by_id(sql::Connection& db, std::int64_t id);
std::vector<Automation> automations(sql::Connection& db, std::int64_t user_id);
std::vector<std::int64_t> users_with_automations(sql::Connection& db);
void insert_automation(sql::Connection& db, const Automation& automation);
void pause_automation(sql::Connection& db, std::int64_t id, bool paused, Time since);
void save_cursor(sql::Connection& db, std::int64_t id, std::string_view cursor, Time now);

std::optional<AutomationRun> automation_run(sql::Connection& db, std::string_view id);
// The latest first, of one automation or with 0 of all the user's.
std::vector<AutomationRun> automation_runs(sql::Connection& db, std::int64_t user_id,
                                           std::int64_t automation_id, std::int64_t limit);
// The oldest waiting run of each automation that may run now, the oldest first.
std::vector<AutomationRun> next_runs(sql::Connection& db);
std::vector<AutomationRun> running_runs(sql::Connection& db);
// These three leave out trials. The last two also leave out skipped mail.
bool has_met(sql::Connection& db, std::int64_t automation_id, std::string_view mail_id);
bool has_run_for(sql::Connection& db, const AutomationRun& twin);
// With an empty key, of all senders.
std::int64_t runs_in_day(sql::Connection& db, std::int64_t automation_id,
                         std::string_view sender_key, Time until);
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
