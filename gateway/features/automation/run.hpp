// One run of an automation, on either side of its sandbox: waiting, running, then done or failed.
#pragma once

#include "gateway/base/crypto.hpp"
#include "gateway/core/identity/tokens.hpp"
#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/automation/store.hpp"
#include "gateway/features/mail/automatic.hpp"
#include "gateway/features/registry/registry.hpp"
#include "gateway/features/runs/sandbox/launch.hpp"

namespace postern {

namespace automation {
// What the steps of an automation work with.
struct Handles {
  Core& core;
  Tokens& tokens;
  Approvals& approvals;
  Outbox& outbox;
  Mailboxes& mailboxes;
  const Registry& registry;
  crypto::Sealer sealer;  // For the commands, whose variables may be secrets.
};

// The command and its options.
std::string seal_sandbox(const Handles& with, std::int64_t id, const SandboxOptions& sandbox);
SandboxOptions sandbox_of(const Handles& with, const Automation& automation);

constexpr std::size_t kLongestVariable = 16 << 10;
// As much of the text as a run's variable can hold.
std::string as_variable(std::string_view text);

struct StartedRun {
  AutomationRun run;
  std::string secret;  // Of its confined token.
  SandboxOptions sandbox;
};
// Fixes what a waiting run may reach, and makes its token. Empty if it cannot begin, and the run
// then says why.
std::optional<StartedRun> begin_run(const Handles& with, AutomationRun run);

struct RunOutcome {
  std::optional<int> exit_code;
  std::string output;
  std::string failure;       // Why it failed; empty if it ended well.
  bool interrupted = false;  // Through no fault of its own, so it may be tried again.
  bool stopped = false;      // By its owner.
};
// Ends the run's token, and applies any standing approval.
void end_run(const Handles& with, AutomationRun run, RunOutcome outcome);
// Ends the runs that an earlier process left running.
void recover_runs(const Handles& with);

}  // namespace automation

}  // namespace postern
