// A request to a service as the outbox holds it: all that will be sent, but for the secret.
#pragma once

#include "gateway/core/credentials/upstreams.hpp"
#include "gateway/core/outbox/actions.hpp"
#include "policy/http.hpp"

namespace postern {

struct HttpCall {
  static constexpr const char* kKind = "http";

  std::int64_t service_id = 0;  // A service that is added again under the same name has another.
  std::string url;              // The service's.
  std::string secret_header;    // Empty if the service has no secret.
  bool allowed = false;         // It needed no approval.
  policy::HttpRequest request;  // As policy::checked gave it.

  static HttpCall to(const Upstream& service, policy::HttpRequest request, bool allowed);
  static HttpCall read(std::string_view payload, std::string_view body = "");
  Content content() const;

  // The agent's, then the gateway's own, without the secret.
  policy::Pairs headers() const;
  std::string host() const;
  // RFC 9110 section 9.2.1.
  bool is_safe() const;
};

}  // namespace postern
