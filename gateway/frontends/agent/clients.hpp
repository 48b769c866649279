// The lines that connect an agent's program, for the dashboard and the command line alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern {

struct Settings;

// How a client reaches the agents' listener.
struct AgentAddress {
  std::string url;      // With no final slash.
  std::string ca_file;  // The listener's own certificate, if the client is to trust that.
};

// For the listener with that URL, of the home at that path.
AgentAddress agent_address(std::string_view url, std::string_view home, const Settings& settings);

struct ClientLines {
  std::string id;  // "claude-code", …
  std::string name;
  std::string where;  // What to do with the text.
  std::string text;
};

std::vector<ClientLines> client_lines(const AgentAddress& address, std::string_view token);
ClientLines curl_lines(const AgentAddress& address, std::string_view token,
                       std::string_view tool = "whoami");
// The command that prints those for a client, with a new token.
std::string connect_command(std::string_view home);
// Starts the agent in the sandbox instead, with a preset or, if that is empty, a grant's file. An
// empty `user` or `home` is left out.
ClientLines sandbox_lines(std::string_view user, std::string_view preset,
                          std::string_view model = "MODEL", std::string_view home = "");
// Why that is the better way.
std::string shell_warning(std::string_view home = "");

}  // namespace postern
