// The options that every command which starts a sandbox shares.
#pragma once

#include "gateway/features/runs/sandbox/launch.hpp"
#include "gateway/frontends/cli/command.hpp"

namespace postern::cli {

// --model, --read, --env and the limits.
std::vector<Option> sandbox_options();

// Reads those options, "command" and any "workdir" from the context's arguments. Paths and
// variables are this process's. Throws Usage, or an Error that says what to pass if the command
// would not be visible inside. `hidden` is Launch::home, where that is not the context's home.
SandboxOptions read_sandbox_options(const Context& context, const SandboxLimits& defaults = {},
                                    const std::string& hidden = "");

// The grant of --grant or --preset, with what --model adds.
policy::Grant read_run_grant(const json::object& args);

}  // namespace postern::cli
