// How the command line tells people to connect an agent. The lines come from agent/clients.hpp.
#pragma once

#include "gateway/frontends/agent/clients.hpp"
#include "gateway/frontends/cli/gateway_client.hpp"

namespace postern::cli {

// The URL that the user gave, else where `serve` listens, else where it would. Throws Error if that
// cannot be known.
AgentAddress address_of(const ControlClient& home,
                        const std::optional<std::string>& given = std::nullopt);
// The same for a service. It also throws if the client could not read the listener's certificate.
AgentAddress address_of(GatewayClient& service, const std::optional<std::string>& given);

// Throws Usage for an unknown client.
ClientLines lines_for(std::string_view client, const AgentAddress& address, std::string_view token);

// Prints the steps, if the context's client is one that signs in from its maker's servers.
bool connect_hosted(Context& context);

// A demo's home holds nothing to keep from an agent.
void mark_as_demo(const std::string& home);
// Whether an agent with the caller's shell could read real secrets in that gateway's home.
bool is_exposed(const GatewayClient& gateway);
// The refusal to connect a client with a shell to such a home. It names the safe ways.
Error unconfined(const ClientLines& client, const GatewayClient& gateway, std::string_view user);

// What an agent with the owner's shell can do to the home.
std::string warning_line(std::string_view home);

// The ways to connect, the safest first. `token` is the secret, or a word that stands for it.
std::string connect_lines(const AgentAddress& address, std::string_view token,
                          std::string_view home);

// Returns at the end of input, once every request has its answer.
void relay_mcp(std::string url, const std::string& token);

}  // namespace postern::cli
