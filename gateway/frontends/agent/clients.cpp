#include "gateway/frontends/agent/clients.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "connectors/net/url.hpp"
#include "gateway/base/files.hpp"
#include "gateway/base/hosts.hpp"
#include "gateway/base/settings.hpp"
#include "policy/values/json.hpp"

namespace postern {
namespace {

std::string shell_word(std::string_view text) {
  if (text.find_first_of(" \t\n'\"\\$`&|;<>()[]{}*?!#") == std::string_view::npos) return cat(text);
  const auto parts = split(text, '\'');
  return cat('\'', join({parts.begin(), parts.end()}, R"('\'')"), '\'');
}

std::string option(std::string_view name, std::string_view value) {
  return value.empty() ? "" : cat(' ', name, ' ', shell_word(value));
}

std::string header_option(std::string_view name, std::string_view token) {
  return cat(' ', name, " \"Authorization: Bearer ", token, '"');
}

// `postern mcp`, as the JSON files declare a program to start.
json::object relay(const AgentAddress& address, std::string_view token) {
  json::object variables{{"POSTERN_URL", address.url}, {"POSTERN_TOKEN", token}};
  if (!address.ca_file.empty()) variables["POSTERN_CA_FILE"] = address.ca_file;
  return {{"command", link_target("/proc/self/exe")},
          {"args", to_array({"mcp"})},
          {"env", std::move(variables)}};
}

// For a client that can only start a program, on a machine that need not have Postern. The header
// has no space, and its value is a variable, since Claude Desktop on Windows splits arguments.
json::object bridge(const AgentAddress& address, std::string_view token) {
  if (!address.ca_file.empty()) return relay(address, token);
  Strings words{"-y",
                "mcp-remote@0.18.3",
                address.url + "/mcp",
                "--transport",
                "http-only",
                "--header",
                "Authorization:${POSTERN_AUTHORIZATION}"};
  if (address.url.starts_with("http:")) words.emplace_back("--allow-http");
  return {{"command", "npx"},
          {"args", to_array(words)},
          {"env", json::object{{"POSTERN_AUTHORIZATION", cat("Bearer ", token)}}}};
}

// Each client has its own way to trust a certificate, or none, so the relay does it for them.
json::object server_entry(const AgentAddress& address, std::string_view token) {
  if (!address.ca_file.empty()) return relay(address, token);
  return {{"url", address.url + "/mcp"},
          {"headers", json::object{{"Authorization", cat("Bearer ", token)}}}};
}

json::object with_type(const json::object& server) {
  json::object typed;
  typed["type"] = server.contains("url") ? "http" : "stdio";
  typed.insert(server.begin(), server.end());
  return typed;
}

std::string json_file(std::string_view list, json::object server) {
  json::object servers;
  servers["postern"] = std::move(server);
  json::object file;
  file[list] = std::move(servers);
  return pretty_text(file);
}

// --env and --header take any number of values, so the name never follows either.
std::string claude_command(const json::object& server, std::string_view token) {
  if (const auto url = optional_text(server, "url")) {
    return cat("claude mcp add --transport http postern ", shell_word(*url),
               header_option("--header", token));
  }
  std::string line = "claude mcp add";
  for (const auto& variable : object_at(server, "env")) {
    line += option("--env", cat(std::string_view(variable.key()), '=',
                                std::string_view(variable.value().as_string())));
  }
  return cat(line, " --transport stdio postern -- ", shell_word(text_at(server, "command")),
             " mcp");
}

// JSON's strings and lists of them are TOML too.
std::string toml_pairs(const json::object& object, std::string_view separator) {
  Strings pairs;
  pairs.reserve(object.size());
  for (const auto& member : object) {
    const std::string_view key = member.key();
    const auto* table = member.value().if_object();
    pairs.push_back(cat(
        key == "headers" ? "http_headers" : key, " = ",
        table != nullptr ? cat("{ ", toml_pairs(*table, ", "), " }") : to_text(member.value())));
  }
  return join(pairs, separator);
}

}  // namespace

AgentAddress agent_address(std::string_view url, std::string_view home, const Settings& settings) {
  if (const auto outer = net::Url::parse(settings.agents_url, "")) return {outer->origin()};
  const auto parsed = net::Url::parse(url, "");
  if (!parsed) return {std::string(url)};
  ListenAddress listener{parsed->host, parsed->port_or_default()};
  // No public authority signs for loopback, and a client there can read the file.
  const auto& file = settings.tls_certificate;
  const bool own = parsed->scheme == "https" && listener.is_loopback() && !file.empty();
  // These mean every address to a listener, and none to a client.
  if (listener.host == "0.0.0.0") listener.host = "127.0.0.1";
  if (listener.host == "::") listener.host = "::1";
  AgentAddress address{cat(parsed->scheme, "://", listener.str())};
  if (own) address.ca_file = file.starts_with('/') ? file : cat(home, '/', file);
  return address;
}

std::vector<ClientLines> client_lines(const AgentAddress& address, std::string_view token) {
  const auto server = server_entry(address, token);
  return {{"claude-code", "Claude Code",
           "Run in the folder where you start Claude Code, after “claude mcp remove postern” if it "
           "was added before",
           claude_command(server, token)},
          // It would dial a URL from its maker's servers, so it always needs a program.
          {"claude-desktop", "Claude Desktop",
           "Add to claude_desktop_config.json (Settings, Developer, Edit Config), and restart it. "
           "That machine needs Node.js 20 or later",
           json_file("mcpServers", bridge(address, token)), /*has_shell=*/false},
          {"codex", "Codex", "Add to ~/.codex/config.toml, in place of any table of that name",
           "[mcp_servers.postern]\n" + toml_pairs(server, "\n")},
          {"cursor", "Cursor", "Add to ~/.cursor/mcp.json",
           json_file("mcpServers", server.contains("url") ? server : with_type(server))},
          {"vscode", "VS Code", "Add to the file that “MCP: Open User Configuration” opens",
           json_file("servers", with_type(server))}};
}

std::vector<ClientLines> hosted_lines(std::string_view url) {
  constexpr std::string_view kConsent =
      "Your browser opens Postern's dashboard. Check that the token goes to ";
  constexpr std::string_view kChoice = ",\n   pick a preset and accounts, and press Connect.";
  return {
      {"claude-ai", "Claude", "On claude.ai. Claude's desktop and phone apps then have it too",
       cat("1. Open Customize, Connectors, and add a custom connector.\n2. Name it Postern, and "
           "give it this URL and nothing else:\n     ",
           url, "/mcp\n3. Press Connect.\n4. ", kConsent, "claude.ai", kChoice)},
      {"chatgpt", "ChatGPT", "On chatgpt.com. Which plans may use tools that write is up to OpenAI",
       cat("1. Open Settings, Apps, and turn on developer mode under the advanced settings.\n2. "
           "Create an app named Postern, with OAuth as its authentication and this URL:\n     ",
           url, "/mcp\n3. ", kConsent, "chatgpt.com", kChoice)}};
}

ClientLines curl_lines(const AgentAddress& address, std::string_view token, std::string_view tool) {
  return {"curl", "Any other program", "Call a tool over HTTP",
          cat("curl", option("--cacert", address.ca_file), header_option("-H", token), " -d '{}' ",
              shell_word(cat(address.url, "/v1/tools/", tool)))};
}

std::string connect_command(std::string_view home) {
  return cat("postern connect", option("--home", home), " CLIENT");
}

ClientLines sandbox_lines(std::string_view user, std::string_view preset, std::string_view model,
                          std::string_view home, std::string_view program) {
  return {"run", "Run the agent in the sandbox",
          "Run where Postern is installed, with claude, codex or another program. It gets a token "
          "of its own, and reaches its vendor through one of your models.",
          cat("postern run", option("--home", home), option("--user", user),
              preset.empty() ? " --grant FILE" : option("--preset", preset),
              option("--model", model), " -- ", program)};
}

bool is_service_user() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  ::getpwuid_r(::geteuid(), &entry, texts.data(), texts.size(), &found);
  return found != nullptr && std::string_view(entry.pw_name) == "postern" &&
         std::string_view(entry.pw_dir) == "/var/lib/postern";
}

std::string shell_warning(std::string_view home) {
  if (is_service_user()) return cat(kServiceWarning);
  return cat("An agent that has your shell can read Postern's home",
             home.empty() ? "" : cat(" (", home, ')'),
             ", and with it your mail passwords. To prevent that, start it with `postern run`, "
             "give it no shell and no file access, or run it as another system user or on "
             "another machine.");
}

}  // namespace postern
