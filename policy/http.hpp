// Judges an agent's requests to HTTP services.
#pragma once

#include <utility>

#include "policy/budget.hpp"

namespace postern::policy {

using Pairs = std::vector<std::pair<std::string, std::string>>;

// As a grant stores them.
Result<std::string> canonical_method(std::string_view text);
Result<std::string> canonical_route(std::string_view pattern);

// The one spelling of a percent-encoded path, which is both judged and sent. Refuses whatever a
// server could take for another path.
Result<std::string> canonical_path(std::string_view path);

// Leaves a % that starts no escape as it is. In a query, a + is a space.
std::string percent_decoded(std::string_view text, bool in_query = false);

// Whether it is a header's name that the gateway does not set for another purpose.
bool can_carry_secret(std::string_view header);

// Every field is the agent's.
struct HttpRequest {
  std::string service;
  std::string method;
  std::string path;  // Below the service's base URL.
  Pairs query;       // Not encoded.
  Pairs headers;
  std::string body;

  // The path and the encoded query.
  std::string target() const;
};

// With its method and path canonical. Refuses a header, or a field of the query or the body, that
// would change who asks, which method counts or where the request goes.
Result<HttpRequest> checked(HttpRequest request);

// For a request that `checked` gave. It is held unless every link has a route that allows it.
Charged decide(const Authority& authority, const HttpRequest& request);

}  // namespace postern::policy
