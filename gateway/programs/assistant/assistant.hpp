// `postern assistant`: a small agent that follows its owner's instructions with the gateway's
// tools. It is an agent like any other: it holds a token, and never opens the home.
#pragma once

#include <string>

namespace postern::assistant {

// Throws Error for a file that is missing, empty or not text.
std::string read_instructions(const std::string& path);

// Takes the gateway, the vendor and the mail from the environment, and the model too unless one is
// given. Prints what it does. Throws Error.
void run(const std::string& instructions, std::string model);

}  // namespace postern::assistant
