// The pages about automations. A run's output is an agent's, and its mail a stranger's.
#pragma once

#include "web/pages/admin/agents.hpp"

namespace postern::web {

constexpr std::string_view kAutomations = "agents/automations";

struct RunView {
  std::string id;
  std::string automation;
  std::string state;  // "waiting", "running", "done", "failed", "stopped" or "skipped".
  bool trial = false;
  std::string sender, subject;
  Moment created = 0;
  std::string why;
  std::string output;
  Strings action_ids, draft_ids;
  std::string task;
  std::optional<Moment> due;  // Of one that is put off.
};

struct AutomationView {
  std::string name;
  std::string state;  // "active", "failing", "paused", "expired", or "orphaned" without an account.
  std::string starts_on, reads;
  Strings accounts;
  bool scheduled = false;
  std::int64_t runs_today = 0, per_day = 0, per_sender = 0;
  Strings opens;
  std::int64_t sent = 0, unedited = 0, rejected = 0, model_tokens = 0;  // In the last 30 days.
  // For its own page:
  std::string token_id;
  std::string command;  // Empty for the built-in assistant, as the dashboard sets it up.
  std::string instructions;
  std::vector<RunView> runs;
};

// An automation that comes with Postern.
struct ReadyView {
  std::string name, title, description;
};

// What its form offers. A model is "VENDOR:NAME".
struct AutomationChoices {
  Strings accounts, folders, vendors, models;
};

struct TrialView {
  std::string automation;
  FormState search;
  std::vector<std::pair<std::string, MailLine>> mails;  // With their ids.
};

struct StandingView {
  std::string id;
  std::string automation;
  std::string state;
  Strings recipients, released;
  std::int64_t per_day = 0;
  std::string delay;
  Moment expires = 0;
};

Response automations_page(const Frame& frame, const std::vector<AutomationView>& automations,
                          const std::vector<RunView>& runs, const std::vector<ReadyView>& ready);
Response automation_page(const Frame& frame, const AutomationView& view);
Response new_automation_page(const Frame& frame, const FormState& state,
                             const AutomationChoices& choices,
                             const std::optional<ReadyView>& ready);
// It shows the fields that `stored` has.
Response change_automation_page(const Frame& frame, const std::string& name, const Form& stored,
                                const FormState& state, AutomationChoices choices);
Response trial_page(const Frame& frame, const TrialView& view);
Response run_page(const Frame& frame, const RunView& run);

Response standings_page(const Frame& frame, const std::vector<StandingView>& standings);
Response new_standing_page(const Frame& frame, const FormState& state,
                           const std::vector<AutomationView>& automations);

}  // namespace postern::web
