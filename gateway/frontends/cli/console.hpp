// Joins a sandbox to this process's streams and signals. The agent never holds one of those
// streams itself, so it cannot type into the owner's terminal.
#pragma once

#include "gateway/features/runs/sandbox/process.hpp"

namespace postern::cli {

// Whether input and output are a terminal, which this process has in the foreground.
bool is_interactive();

// Starts the command, and passes bytes on until the sandbox is gone. A signal that asks this
// process to end goes to the command, which is killed at a second one, or five seconds later.
RunResult attend(Sandbox& box, bool with_terminal);

}  // namespace postern::cli
