#include "policy/http.hpp"

namespace postern::policy {

Result<std::string> canonical_method(std::string_view text) {
  const Strings methods{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};
  for (const auto& method : methods) {
    if (iequals(text, method)) return method;
  }
  return invalid(cat(in_quotes(text), " is not a method. ", suggestion(text, methods)));
}

Result<std::string> canonical_route(std::string_view pattern) {
  if (!pattern.starts_with('/')) {
    return invalid(cat(in_quotes(pattern), " is not a path. Start it with /, as in /issues/*."));
  }
  return std::string(pattern);
}

}  // namespace postern::policy
