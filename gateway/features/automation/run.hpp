// One run of an automation, on either side of its sandbox: waiting, running, then done or failed.
#pragma once

#include <optional>
#include <string>

#include "gateway/core/identity/caller.hpp"
#include "gateway/core/state/database.hpp"
#include "gateway/features/automation/store.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct Gateway;

namespace automation {

// The command and its options, as SandboxOptions::to_json gives them.
std::string seal_sandbox(const Gateway& gateway, std::int64_t id, const json::object& sandbox);
json::object sandbox_of(const Gateway& gateway, const Automation& automation);

struct Begun {
  AutomationRun run;
  std::string secret;  // Of its confined token.
  json::object sandbox;
};
// Fixes what a waiting run may reach, and makes its token. Empty if it cannot begin, and the run
// then says why.
std::optional<Begun> begin_run(Gateway& gateway, AutomationRun run);

struct Ending {
  std::optional<int> exit_code;
  std::string output;
  std::string failure;       // Why it failed; empty if it ended well.
  bool interrupted = false;  // Through no fault of its own, so it may be tried again.
};
// Ends the run's token, and applies any standing approval.
void end_run(Gateway& gateway, AutomationRun run, Ending ending);
// Ends the runs that an earlier process left running.
void recover_runs(Gateway& gateway);

// Inside the transaction that stores a caller's mail: throws if its run has proposed one already.
void require_first_reply(sql::Connection& db, const Caller& caller);

}  // namespace automation
}  // namespace postern
