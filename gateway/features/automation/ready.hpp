// The automations that come with Postern. Each runs the built-in assistant, and needs only a model.
#pragma once

#include "gateway/features/automation/store.hpp"
#include "gateway/features/runs/sandbox/launch.hpp"

namespace postern {

struct ReadyAutomation {
  std::string name, title, description;
  policy::Grant grant;  // Without a model.
  // As the options of `automation add` take them. Empty for the default.
  bool bulk = false;
  std::string unanswered, at, per_sender, per_day;
};

const std::vector<ReadyAutomation>& ready_automations();
// Throws `invalid` for a name that is none.
const ReadyAutomation& ready_automation(std::string_view name);

// Whether the command is `postern assistant`.
bool is_assistant(const Strings& command);
// The same, also if the dashboard has set it up.
bool is_assistant(const SandboxOptions& sandbox);

}  // namespace postern
