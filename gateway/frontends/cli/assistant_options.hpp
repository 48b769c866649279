// What `automation add` does for `postern assistant`, so that one command is enough.
#pragma once

#include "policy/values/text.hpp"

namespace postern::cli {

// If the automation is to run the assistant, completes the command's arguments: the command, the
// preset, the instructions among the readable paths, and the model among the granted ones.
// `vendors` are the names of the user's models. Throws Usage or Error for what is missing.
void complete_for_assistant(json::object& args, const Strings& vendors);

// Throws Error for a file that is missing, empty or not text.
std::string read_instructions(const std::string& path);

}  // namespace postern::cli
