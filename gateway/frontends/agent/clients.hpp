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

// For the listener with that URL, of the home at that path. Its public URL comes first.
AgentAddress agent_address(std::string_view url, std::string_view home, const Settings& settings);

struct ClientLines {
  std::string id;  // "claude-code", …
  std::string name;
  std::string where;  // What to do with the text.
  std::string text;
  bool has_shell = true;  // As it comes, it can run commands or read files.
};

std::vector<ClientLines> client_lines(const AgentAddress& address, std::string_view token);
// The steps for the clients that call from their makers' servers. They sign in, and take no token.
std::vector<ClientLines> hosted_lines(std::string_view url);
ClientLines curl_lines(const AgentAddress& address, std::string_view token,
                       std::string_view tool = "whoami");
// The command that prints those for a client, with a new token.
std::string connect_command(std::string_view home);
// Starts the agent in the sandbox instead, with a preset or, if that is empty, a grant's file. An
// empty `user` or `home` is left out.
ClientLines sandbox_lines(std::string_view user, std::string_view preset,
                          std::string_view model = "MODEL", std::string_view home = "",
                          std::string_view program = "claude");

// Whether this process is the system user that the package makes, as whom no person works.
bool is_service_user();
constexpr std::string_view kServiceWarning =
    "An agent that runs as root, or can use sudo without a password, can read the service's home, "
    "and with it your mail passwords. An ordinary user's shell cannot.";
// What an agent outside the sandbox can do to a home of this process's system user.
std::string shell_warning(std::string_view home = "");

}  // namespace postern
