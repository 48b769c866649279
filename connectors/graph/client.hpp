// Requests to Microsoft Graph. Its answers are untrusted.
#pragma once

#include <memory>

#include "connectors/graph/login.hpp"
#include "connectors/http/client.hpp"
#include "policy/values/json.hpp"

namespace postern::connectors::graph {

// For one thread at a time. Every request carries the token and asks for immutable ids. All the
// clients of one mailbox keep to Graph's limit on requests at once, and to any Retry-After.
class Client {
 public:
  // Opens no connection. `cancel`, if there is one, must outlive the client.
  explicit Client(GraphLogin login, const net::Signal* cancel = nullptr);
  ~Client();

  // The target lies below the login's URL, as "/me/events" does, or is a link that Graph gave,
  // which must lead to that same server. After a 401 it asks once more with a new token, and after
  // a 429 again if the wait is short; `before_writing` runs once at most. Any other answer is
  // given as it came. Once `before_writing` has run, an exception means that an answer was lost.
  http::Response send(http::Request request);
  // A GET that must succeed. `action` completes "Microsoft refused to …".
  json::object get(const std::string& target, std::string_view action, http::Headers headers = {});
  // Hands over each item of each page. Gives the last page's delta link, if it has one.
  std::string each(const std::string& target, std::string_view action,
                   const std::function<void(const json::object&)>& take,
                   const http::Headers& headers = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// With the cause and the remedy: `unauthorized` for 401 and 403, `conflict` for 404 and 410 (what
// was asked for is gone, or a delta link has expired), otherwise `upstream`.
Error refusal(std::string_view action, const http::Response& response);
// Empty unless the answer's body is a JSON object.
json::object body_of(const http::Response& response);
// Graph's name for the fault, such as "ErrorItemNotFound". Empty if the answer has none.
std::string fault_code(const http::Response& response);

}  // namespace postern::connectors::graph
