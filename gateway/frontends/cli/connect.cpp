#include "gateway/frontends/cli/connect.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "connectors/net/url.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/terminal.hpp"
#include "gateway/frontends/control/listeners.hpp"
#include "gateway/frontends/control/shared.hpp"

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

std::string demo_mark(std::string_view home) { return cat(home, "/demo"); }

// For a home that the caller has opened.
bool is_exposed_home(std::string_view home) {
  return !is_service_user() && !exists(demo_mark(home));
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

AgentAddress address_of(GatewayClient& service, const std::optional<std::string>& given) {
  if (given) return {checked_url(*given)};
  const auto told = service.call(SharedSocket::kAddress, {});
  AgentAddress address{text_at(told, "url"), text_at(told, "ca_file")};
  if (!address.ca_file.empty() && ::access(address.ca_file.c_str(), R_OK) != 0) {
    const auto reason = file_error("read the service's certificate", address.ca_file);
    throw invalid(cat(reason.what(), " The client needs it, so ask the administrator to keep ",
                      "serve.tls_certificate where everyone can read it."));
  }
  return address;
}

ClientLines lines_for(std::string_view client, const AgentAddress& address,
                      std::string_view token) {
  Strings known;
  for (auto& lines : client_lines(address, token)) {
    if (lines.id == client) return std::move(lines);
    known.push_back(lines.id);
  }
  for (const auto& hosted : hosted_lines("")) known.push_back(hosted.id);
  throw Usage(cat("There is no client ", in_quotes(client), ". ", suggestion(client, known),
                  "\nFor any other program, make a token with `postern token create`."));
}

bool connect_hosted(Context& context) {
  const auto& args = context.args;
  const auto steps_at = [&](std::string_view url) -> std::optional<ClientLines> {
    for (auto& lines : hosted_lines(url)) {
      if (lines.id == text_at(args, "client")) return std::move(lines);
    }
    return std::nullopt;
  };
  const auto known = steps_at("");
  if (!known) return false;
  for (const auto* key : {"preset", "grant", "name", "url"}) {
    if (!args.contains(key)) continue;
    throw Usage(cat(known->name,
                    " signs in at serve.agents_url, and you choose its name and rights in the "
                    "dashboard. Leave out --",
                    key, "."));
  }
  GatewayClient gateway(context);
  const auto url =
      (gateway.is_service() ? address_of(gateway, std::nullopt) : address_of(context.connect()))
          .url;
  if (!url.starts_with("https://") || net::is_local_host(host_of(url))) {
    throw invalid(cat(known->name, " calls from its maker's servers, which cannot reach ", url,
                      ". Give Postern a public name with TLS, as docs/internet.md shows, and set "
                      "serve.agents_url."));
  }
  tell(cat(known->where, ":\n"));
  print(steps_at(url).value().text);
  tell("\nNo token is made until then. If it cannot connect, run: postern doctor");
  return true;
}

void mark_as_demo(const std::string& home) { write_file(demo_mark(home), ""); }

bool is_exposed(const GatewayClient& gateway) {
  if (!gateway.is_service()) return is_exposed_home(gateway.folder());
  // A service shares only a folder that belongs to the owner of its home.
  struct stat shared{};
  if (::stat(gateway.folder().c_str(), &shared) != 0) throw file_error("open", gateway.folder());
  return ::geteuid() == 0 || (::geteuid() == shared.st_uid && !is_service_user());
}

Error unconfined(const ClientLines& client, const GatewayClient& gateway, std::string_view user) {
  const auto home = gateway.is_service() ? "" : gateway.folder();
  const auto run =
      sandbox_lines(user, "replies", "MODEL", home, client.id == "codex" ? "codex" : "claude");
  const auto* const service =
      gateway.is_service()
          ? "  2. Use the service as an ordinary system user, who cannot read its home. Run this\n"
            "     command and the agent as that user."
          : "  2. Run Postern as a service, under a system user of its own. In its source folder:\n"
            "       deploy/install\n"
            "     docs/install.md says how to move this home there.";
  return {Code::denied,
          cat(client.name, " has your shell, so it could read Postern's home",
              home.empty() ? "" : cat(" (", home, ')'),
              ",\ntake your mail passwords and send without approval. No token was made. ",
              "There are two safe ways:\n",
              "  1. Start an agent for the terminal in Postern's sandbox:\n       ", run.text, '\n',
              service,
              "\nIf the agent runs as another system user or on another machine, or you accept the "
              "risk,\nadd --unconfined.")};
}

std::string warning_line(std::string_view home) {
  const auto words = shell_warning(home);
  return cat("Warning: ", lower(words.substr(0, 1)), words.substr(1));
}

std::string connect_lines(const AgentAddress& address, std::string_view token,
                          std::string_view home) {
  const auto outside =
      is_exposed_home(home)
          ? cat("Or give the token to an MCP client that has no shell, with this address:\n  ",
                address.url, "/mcp")
          : "Or connect an agent outside the sandbox over MCP, for example Claude Code:\n  " +
                lines_for("claude-code", address, token).text;
  return join(
      {"Run the agent in Postern's sandbox, where the gateway is its one exit. A run gets a token",
       "of its own, and the model that `postern model add` named NAME. For Claude Code, or Codex:",
       "  " + sandbox_lines("", "replies", "NAME", home).text, "", outside,
       "or have a client's configuration printed, with a token of its own:",
       "  " + connect_command(home), "or call a tool yourself:",
       "  " + curl_lines(address, token, "mail_search").text, "", warning_line(home)},
      "\n");
}

}  // namespace postern::cli
