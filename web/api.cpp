#include "web/api.hpp"

namespace postern::web {

std::string bearer_token(const Request& request) {
  constexpr std::string_view kScheme = "Bearer ";
  const auto header = request.header("Authorization").value_or("");
  return istarts_with(header, kScheme) ? std::string(trim(header.substr(kScheme.size()))) : "";
}

Response json_response(int status, const json::object& body) {
  Response response{
      status, {{"Content-Type", "application/json"}, {"Cache-Control", "no-store"}}, to_text(body)};
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer realm=\"postern\"");
  return response;
}

Response json_response(const Error& error) {
  return json_response(http_status(error.code()), error_object(error));
}

}  // namespace postern::web
