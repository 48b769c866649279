// A request to a service as the outbox holds it: all that will be sent, but for the secret.
#pragma once

#include "connectors/http/client.hpp"
#include "gateway/core/credentials/upstreams.hpp"
#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/http/store.hpp"
#include "policy/http.hpp"
#include "policy/scrubber.hpp"
#include "policy/values/json.hpp"
#include "web/views/views.hpp"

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

// Makes what a service answered fit for an agent.
Error response_too_large(std::size_t limit);

// Unpacked, without the secret and without cookies. Throws Error if the body cannot be unpacked, or
// is then over the limit.
StoredResponse cleaned(http::Response response, const policy::Scrubber& scrubber,
                       std::size_t limit);

// Where a Location header leads, as the `path` and `query` of a new request to the same service.
// Nothing if it leads anywhere else.
std::optional<json::object> redirect_within(const HttpCall& call, std::string_view location);

// Fills in the content, the warnings and the button's words. `status` is 0 without a response.
void draw_http(const HttpCall& call, int status, std::string_view error_text, web::CardView& card);

// Valid JSON, indented. Only white space changes, and escapes of visible characters are written
// out, so numbers keep their digits and a repeated key shows twice. Empty for anything else.
std::string laid_out_json(std::string_view text);

}  // namespace postern
