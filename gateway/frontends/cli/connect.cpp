#include "gateway/frontends/cli/connect.hpp"

#include "connectors/net/url.hpp"
#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/control/listeners.hpp"

namespace postern::cli {
namespace {

std::string checked_url(std::string_view given) {
  constexpr std::string_view kExample = "https://postern.example.org:7420";
  const auto url = net::Url::parse(given, kExample);
  if (!url) throw Usage(url.error().what());
  if (url->scheme != "http" && url->scheme != "https") {
    throw Usage(cat("--url must begin with http:// or https://, like ", kExample, "."));
  }
  std::string_view path = url->path;
  if (path.ends_with("/mcp")) path.remove_suffix(4);
  auto authority = ListenAddress{url->host, url->port_or_default()}.str();
  if (!url->port) authority.erase(authority.rfind(':'));
  return cat(url->scheme, "://", authority, path);
}

}  // namespace

AgentAddress address_of(const ControlClient& home, const std::optional<std::string>& given) {
  if (given) return {checked_url(*given)};
  const auto settings = load_settings(home.home().settings_file());
  auto url = home.agent_url();
  if (url.empty()) url = planned_agent_url(home.home(), settings);
  if (url.ends_with(":0")) {
    throw invalid(
        "serve.listen in the settings has port 0, so the port is not known yet. Give it a fixed "
        "one, or start `postern serve` first.");
  }
  return agent_address(url, home.home().path(), settings);
}

ClientLines lines_for(std::string_view client, const AgentAddress& address,
                      std::string_view token) {
  Strings known;
  for (auto& lines : client_lines(address, token)) {
    if (lines.id == client) return std::move(lines);
    known.push_back(lines.id);
  }
  throw Usage(cat("There is no client ", in_quotes(client), ". ", suggestion(client, known),
                  "\nFor any other program, make a token with `postern token create`."));
}

std::string warning_line(std::string_view home) {
  const auto words = shell_warning(home);
  return cat("Warning: ", lower(words.substr(0, 1)), words.substr(1));
}

std::string connect_lines(const AgentAddress& address, std::string_view token,
                          std::string_view home) {
  return join(
      {"Run the agent in Postern's sandbox, where the gateway is its one exit. A run gets a token",
       "of its own, and the model that `postern model add` named NAME. For Claude Code, or Codex:",
       "  " + sandbox_lines("", "replies", "NAME", home).text, "",
       "Or connect an agent outside the sandbox over MCP, for example Claude Code:",
       "  " + lines_for("claude-code", address, token).text,
       "or Claude Desktop, Codex, Cursor or VS Code, with a token of its own:",
       "  " + connect_command(home), "or call a tool yourself:",
       "  " + curl_lines(address, token, "mail_search").text, "", warning_line(home)},
      "\n");
}

}  // namespace postern::cli
