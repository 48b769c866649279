// The variables and files with which an unmodified agent finds the gateway.
#include "gateway/features/runs/runs.hpp"
#include "gateway/features/runs/sandbox/protocol.hpp"

namespace postern::sandbox {
namespace {

std::string gateway_url() { return cat("http://127.0.0.1:", kPort); }
bool is_anthropic(const ModelAccess& route) { return route.api == "anthropic"; }
std::string base_url(const ModelAccess& route) {
  return cat(gateway_url(), "/model/", route.name, is_anthropic(route) ? "" : "/v1");
}

// The first that the grant names without a wildcard, or nothing.
std::string model_of(const ModelAccess* route) {
  for (const auto& model : route != nullptr ? route->models : Strings()) {
    if (!model.ends_with('*')) return model;
  }
  return "";
}

// A JSON string is a TOML string too.
std::string toml_string(std::string_view text) { return to_text(json::value(text)); }

// Codex's own sandbox needs user namespaces and its daemon a Unix socket, both of which this one
// denies. It has nothing to ask about, since Postern holds whatever would leave.
std::string codex_config(const ModelAccess* route, const std::string& folder) {
  std::string text = R"(approval_policy = "never"
sandbox_mode = "danger-full-access"
web_search = "disabled"
check_for_update_on_startup = false
features.plugins = false
features.daemon_auto_start = false
)";
  if (route != nullptr) {
    if (!model_of(route).empty()) text += cat("model = ", toml_string(model_of(route)), '\n');
    text += cat(R"(model_provider = "postern"

[model_providers.postern]
name = "Postern"
env_key = "POSTERN_TOKEN"
wire_api = "responses"
base_url = )",
                toml_string(base_url(*route)), '\n');
  }
  return cat(text, R"(
[analytics]
enabled = false

[mcp_servers.postern]
bearer_token_env_var = "POSTERN_TOKEN"
default_tools_approval_mode = "approve"
required = true
url = )",
             toml_string(gateway_url() + "/mcp"), "\n\n[projects.", toml_string(folder),
             "]\ntrust_level = \"trusted\"\n");
}

std::string claude_state(const std::string& token, const std::string& folder) {
  constexpr std::size_t kKeyEnding = 20;  // By which Claude Code remembers a key.
  const json::object server{{"type", "http"},
                            {"url", gateway_url() + "/mcp"},
                            {"headers", json::object{{"Authorization", "Bearer " + token}}}};
  const auto ending = token.substr(token.size() - std::min(token.size(), kKeyEnding));
  return pretty_text(json::object{
      {"hasCompletedOnboarding", true},
      {"customApiKeyResponses", json::object{{"approved", to_array({ending})}}},
      {"mcpServers", json::object{{"postern", server}}},
      {"projects", json::object{{folder, json::object{{"hasTrustDialogAccepted", true}}}}}});
}

std::string claude_settings(const ModelAccess* route) {
  json::object variables{{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
                         {"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS", "1"},
                         {"ENABLE_CLAUDEAI_MCP_SERVERS", "false"}};
  if (!model_of(route).empty()) {
    for (const char* name : {"ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_HAIKU_MODEL"}) {
      variables[name] = model_of(route);
    }
  }
  return pretty_text(
      json::object{{"env", std::move(variables)},
                   {"permissions", json::object{{"allow", to_array({"mcp__postern"})},
                                                {"deny", to_array({"WebSearch", "WebFetch"})}}}});
}

}  // namespace

std::string search_path(const Strings& more) {
  Strings folders{kProgramFolder};
  for (const auto& group : {more, Strings{"/usr/local/bin", "/usr/bin", "/bin"}}) {
    for (const auto& folder : group) {
      if (!contains(folders, folder)) folders.push_back(folder);
    }
  }
  return join(folders, ":");
}

void configure_agents(Launch& launch, const std::string& token,
                      const std::vector<ModelAccess>& routes) {
  auto& variables = launch.options.variables;
  variables["POSTERN_URL"] = gateway_url();
  variables["POSTERN_TOKEN"] = token;
  const ModelAccess* anthropic = nullptr;
  const ModelAccess* openai = nullptr;
  for (const auto& route : routes) {
    auto& first = is_anthropic(route) ? anthropic : openai;
    if (first != nullptr) continue;
    first = &route;
    const auto* vendor = is_anthropic(route) ? "ANTHROPIC" : "OPENAI";
    variables.insert(
        {{cat(vendor, "_BASE_URL"), base_url(route)}, {cat(vendor, "_API_KEY"), token}});
  }
  // In the order in which the assistant chooses its API.
  for (const auto* route : {anthropic, openai}) {
    if (!model_of(route).empty()) variables.emplace("POSTERN_MODEL", model_of(route));
  }
  if (openai != nullptr && openai->wants_responses)
    variables.emplace("POSTERN_OPENAI_API", "responses");
  const auto codex = cat(kConfigFolder, "/codex");
  const auto claude = cat(kConfigFolder, "/claude");
  variables.insert({{"PATH", search_path({})},
                    {"HOME", kHomeFolder},
                    {"USER", "agent"},
                    {"LANG", "C.UTF-8"},
                    {"CODEX_HOME", codex},
                    {"CLAUDE_CONFIG_DIR", claude}});
#ifdef POSTERN_SANITIZE
  // The search for leaks needs ptrace.
  variables.emplace("ASAN_OPTIONS", "detect_leaks=0");
#endif

  const auto& workdir = launch.options.workdir;
  const auto folder = workdir.empty() ? kHomeFolder : workdir;
  auto& files = launch.files;
  files["/etc/passwd"] = cat("agent:x:1000:1000::", kHomeFolder, ":/bin/sh\n");
  files["/etc/group"] = "agent:x:1000:\n";
  files["/etc/hosts"] = "127.0.0.1 localhost postern\n";
  files["/etc/nsswitch.conf"] = "passwd: files\ngroup: files\nhosts: files\n";
  files[cat(codex, "/config.toml")] = codex_config(openai, folder);
  files[cat(claude, "/.claude.json")] = claude_state(token, folder);
  files[cat(claude, "/settings.json")] = claude_settings(anthropic);
}

}  // namespace postern::sandbox
