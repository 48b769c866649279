// The lines that connect an agent.
#pragma once

#include <string>
#include <string_view>

namespace postern::cli {

// They end with the warning that an agent with the owner's shell can read the home. `token` is the
// secret, or a word that stands for it.
std::string connect_lines(std::string_view agent_url, std::string_view token,
                          std::string_view home);

}  // namespace postern::cli
