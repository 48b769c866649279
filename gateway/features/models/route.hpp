// The paths of the model route, and what each vendor's API expects on the wire.
#pragma once

#include <map>

#include "connectors/http/client.hpp"
#include "policy/model.hpp"
#include "web/http.hpp"

namespace postern {

struct ModelRoute {
  std::string vendor;       // The name from `postern model add`.
  std::string_view family;  // "anthropic" or "openai".
  policy::ModelApi api;
  std::string target;  // Below the vendor's URL.

  // Throws `not_found` or `invalid` for any other path, query or method.
  static ModelRoute of(const web::Request& request);
  // The few of the agent's headers that pass, and the gateway's own, but for the key.
  http::Headers headers_for(const web::Request& request) const;
};

// In the shape that the clients of the API at that path can read.
web::Response model_error(std::string_view path, const Error& error);

inline bool is_model_route(std::string_view path) { return path.starts_with("/model/"); }

// Picks the token counts out of a vendor's answer as it passes, streamed or not.
class UsageMeter {
 public:
  void feed(std::string_view piece);
  // Such as "input_tokens=12", for each count that the answer gave.
  Strings counts() const;
  std::int64_t total() const;

 private:
  std::string tail_;
  std::map<std::string_view, std::int64_t> counts_;
};

}  // namespace postern
