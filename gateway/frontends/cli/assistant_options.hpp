// What `automation add` does for `postern assistant`, so that one command is enough.
#pragma once

#include "policy/values/json.hpp"

namespace postern::cli {

// If the automation is to run the assistant, completes the command's arguments: the command, the
// preset, the instructions among the readable paths, and the model among the granted ones.
// `vendors` are the names of the user's models. Throws Usage or Error for what is missing.
void complete_for_assistant(json::object& args, const Strings& vendors);

}  // namespace postern::cli
