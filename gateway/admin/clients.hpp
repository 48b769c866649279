// The lines that connect an agent's program, for the dashboard and the command line alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern {

struct ClientLines {
  std::string id;  // "claude-code", …
  std::string name;
  std::string where;  // What to do with the text.
  std::string text;
};

// `agent_url` is the agents' listener, with no final slash.
std::vector<ClientLines> client_lines(std::string_view agent_url, std::string_view token);
// Starts the agent in the sandbox instead, with a preset or, if that is empty, a grant's file.
ClientLines sandbox_lines(std::string_view user, std::string_view preset,
                          std::string_view model = "MODEL");
// Why that is the better way.
std::string shell_warning();

}  // namespace postern
