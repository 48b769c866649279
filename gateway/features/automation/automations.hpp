// The feature of automations: a sandboxed run for each new or unanswered mail, or at set times.
#pragma once

#include "gateway/features/automation/scheduler.hpp"
#include "gateway/features/automation/sequels.hpp"

namespace postern {

// Counts and spans of time are as they were typed. An empty one takes its default.
struct NewAutomation {
  std::string name;
  MailFilter filter;
  policy::Grant grant;
  SandboxOptions sandbox;
  std::string per_sender, per_day;
  std::string context;  // "people" or "thread".
  bool bulk = false;
  std::string unanswered, at;
};

// What is unset stays as it is.
struct AutomationChanges {
  std::optional<std::string> account, subject;
  std::optional<Strings> folders, senders;
  std::optional<std::string> per_sender, per_day, context, unanswered, at;
  std::optional<bool> bulk;
  std::optional<Strings> accounts;               // Of its grant.
  std::optional<std::string> model;              // "NAME:MODEL", or with one vendor "MODEL".
  std::optional<std::string> instructions;       // Of the built-in assistant: as text,
  std::optional<std::string> instructions_file;  // or for the home's owner a path.
};

struct NewStanding {
  std::string automation;
  std::string password;
  Strings recipients, released;
  std::string per_day, delay, expires;
};

struct AutomationInfo {
  Automation automation;
  std::string state;  // "active", "failing", "paused" or "expired".
  Token token;
  policy::Grant grant;
  SandboxOptions sandbox;
  std::int64_t runs_today = 0;
  std::string problem;  // That an account of its has been removed.
  // Of the last 30 days:
  AutomationRecord record;
  std::int64_t model_tokens = 0;
};

struct RunInfo {
  AutomationRun run;
  std::string automation, subject;
  Strings action_ids, draft_ids;
};

struct StandingInfo {
  Standing standing;
  std::string automation;
  std::string state;  // As an automation's.
};

// "New mail in INBOX from …", "Mon-Fri 07:30", …
std::string what_starts_it(const Automation& automation);
// A sentence on the mail that a run reads.
std::string what_it_reads(const Trigger& trigger);
// A sentence for each thing, beside its own conversation, that a run could give away or change.
Strings what_it_opens(const policy::Grant& grant, const SandboxOptions& sandbox);

class Automations : public Feature {
 public:
  Automations(automation::Handles with, Logins& logins, Runs& runs)
      : with_(std::move(with)), logins_(logins), scheduler_(with_, runs) {
    with_.outbox.on_change = [this](Tx& tx, const Action& action) {
      automation::follow_decision(with_, tx, action);
    };
  }

  Declarations declare() override;
  void start() override { scheduler_.start(); }
  void stop() override { scheduler_.stop(); }
  void erase_history(Tx& tx, const Account& account) override {
    store::erase_run_output(tx.db, account.user_id);
  }

  // For someone who does not own the home, the dashboard chooses the command.
  AutomationInfo add(const Actor& actor, NewAutomation wanted);
  // It keeps its runs, its waiting actions and its standing approvals.
  AutomationInfo change(const Actor& actor, std::string_view name,
                        const AutomationChanges& changes);
  AutomationInfo find(const Actor& actor, std::string_view name) const {
    return info_of(named(actor, name));
  }
  std::vector<AutomationInfo> list(const Actor& actor) const;
  AutomationInfo set_paused(const Actor& actor, std::string_view name, bool paused);
  // Counts the waiting actions that it withdrew.
  int remove(const Actor& actor, std::string_view name);

  // The latest first: of that automation, or without a name of all.
  std::vector<RunInfo> runs(const Actor& actor, std::string_view name,
                            std::string_view limit) const;
  std::optional<RunInfo> find_run(const Actor& actor, std::string_view id) const;
  // On that mail, or without an id on the newest that has those words.
  RunInfo start_trial(const Actor& actor, std::string_view name, std::string_view mail_id,
                      const std::string& words);

  std::vector<mirror::Summary> trial_candidates(const Actor& actor, std::string_view name,
                                                const std::string& words) const;
  // Both throw `not_found` for a run that is not the actor's.
  RunInfo stop_run(const Actor& actor, std::string_view id);
  RunInfo retry_run(const Actor& actor, std::string_view id);
  // Why no standing approval released that held action. Empty if none was asked.
  std::string why_not_released(const Action& action) const;

  bool can_redo(const Action& action) const {
    return automation::can_redo(*core_.db.read(), action);
  }
  AutomationRun redo(const Actor& actor, std::string_view action_id, std::string_view note) {
    return automation::redo(with_, actor, action_id, note);
  }
  // Those that run the built-in assistant, and may propose memories.
  Strings able_to_study(const Actor& actor) const;
  // Has that one, or without a name the first, describe the owner's style as a memory.
  RunInfo start_study(const Actor& actor, std::string_view name);

  StandingInfo add_standing(const Actor& actor, const NewStanding& wanted);
  std::vector<StandingInfo> standings(const Actor& actor) const;
  // Nothing if the actor has no such standing approval.
  std::optional<StandingInfo> remove_standing(const Actor& actor, std::string_view id);

  const automation::Handles& handles() const { return with_; }

 private:
  Automation named(const Actor& actor, std::string_view name) const;
  RunInfo require_run(const Actor& actor, std::string_view id) const;
  // Checks what is wanted, and sets it. The cursor is that of this moment.
  void apply(const User& user, const NewAutomation& wanted, Automation& automation) const;
  AutomationInfo info_of(const Automation& automation) const;
  RunInfo info_of(const Actor& actor, const AutomationRun& run) const;
  StandingInfo info_of(const Automation& automation, const Standing& standing) const;

  const automation::Handles with_;
  Core& core_ = with_.core;
  Logins& logins_;
  automation::Scheduler scheduler_;
};

}  // namespace postern
