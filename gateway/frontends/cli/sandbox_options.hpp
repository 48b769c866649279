// The options that every command which starts a sandbox shares.
#pragma once

#include "gateway/features/runs/sandbox/launch.hpp"
#include "gateway/frontends/cli/command.hpp"

namespace postern::cli {

// --model, --read, --env and the limits.
std::vector<Option> sandbox_options();

// Reads those options, "command", and any "workdir" or "write" from the context's arguments. Paths
// and variables are this process's. Throws Usage, or an Error that says what to pass if the command
// would not be visible inside. `hidden` is Launch::home, where that is not the context's home.
SandboxOptions read_sandbox_options(const Context& context, const SandboxLimits& defaults = {},
                                    const std::string& hidden = "");

// The grant of --grant or --preset, with what --model adds.
policy::Grant read_run_grant(const json::object& args);

// Whether the file that --grant names sets `expires`. Without that an automation never expires.
bool names_expiry(const json::object& args);

// If the automation is to run the assistant, completes the command's arguments: the command, the
// preset, the instructions among the readable paths, and the model among the granted ones.
// `vendors` are the names of the user's models. Throws Usage or Error for what is missing.
void complete_for_assistant(json::object& args, const Strings& vendors);

// Throws Error for a file that is missing, empty or not text.
std::string read_instructions(const std::string& path);

}  // namespace postern::cli
