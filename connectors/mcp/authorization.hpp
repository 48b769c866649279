// Finds out how to sign in to an MCP server, and registers there. The server chooses every URL
// and every answer, so each is checked, and none is followed beyond what `locate` allows.
#pragma once

#include "connectors/oauth/flows.hpp"

namespace postern::mcp {

// `client` comes with the server's name, its URL as the resource, the rules for connecting and any
// id that the owner has registered. `challenge` is the WWW-Authenticate header of the server's
// refusal. Throws Error.
connectors::oauth::Client find_authorization(connectors::oauth::Client client,
                                             std::string_view challenge,
                                             const std::string& redirect);

// Empty if the header has none of that name.
std::string challenge_parameter(std::string_view challenge, std::string_view name);

}  // namespace postern::mcp
