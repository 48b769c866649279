// Paths and headers are the agent's.
#include "gateway/features/models/route.hpp"

#include "web/api.hpp"

namespace postern {
namespace {

using policy::ModelApi;

struct Path {
  std::string_view path;
  std::string_view family;
  ModelApi api;
};

constexpr std::string_view kVersion = "/v1";
constexpr Path kPaths[] = {{"/v1/messages", "anthropic", ModelApi::messages},
                           {"/v1/messages/count_tokens", "anthropic", ModelApi::messages},
                           {"/v1/chat/completions", "openai", ModelApi::chat},
                           {"/v1/responses", "openai", ModelApi::responses}};

std::string_view error_type(Code code, bool anthropic) {
  switch (code) {
    case Code::unauthorized:
      return "authentication_error";
    case Code::denied:
      return "permission_error";
    case Code::not_found:
      return "not_found_error";
    case Code::limited:
      return "rate_limit_error";
    case Code::upstream:
      return anthropic ? "api_error" : "server_error";
    case Code::too_large:
      return anthropic ? "request_too_large" : "invalid_request_error";
    default:
      return "invalid_request_error";
  }
}

}  // namespace

ModelRoute ModelRoute::of(const web::Request& request) {
  const auto rest = std::string_view(request.path).substr(std::string_view("/model/").size());
  const auto slash = std::min(rest.find('/'), rest.size());
  for (const auto& [path, family, api] : kPaths) {
    if (rest.substr(slash) != path) continue;
    if (request.method != "POST") throw invalid("Use POST on this route.");
    const bool beta = api == ModelApi::messages && request.query == "beta=true";
    if (!beta && !request.query.empty()) throw invalid("This route takes no query. Leave it out.");
    return {std::string(rest.substr(0, slash)), family, api,
            cat(path.substr(kVersion.size()), beta ? "?beta=true" : "")};
  }
  throw Error(Code::not_found,
              "Below /model/NAME, only /v1/messages, /v1/messages/count_tokens, "
              "/v1/chat/completions and /v1/responses are relayed. Check the client's base URL.");
}

http::Headers ModelRoute::headers_for(const web::Request& request) const {
  // A compressed answer could not be searched for the key.
  http::Headers headers{{"Content-Type", "application/json"},
                        {"Accept-Encoding", "identity"},
                        {"User-Agent", "postern/" POSTERN_VERSION}};
  // These only say how the body is to be read. Each feature needs a field there too.
  const auto passing = api == ModelApi::messages
                           ? Strings{"accept", "anthropic-version", "anthropic-beta"}
                           : Strings{"accept", "x-openai-internal-codex-responses-lite"};
  for (const auto& [name, value] : request.headers) {
    if (contains(passing, lower(name))) headers.emplace_back(lower(name), value);
  }
  if (api == ModelApi::messages && !request.header("anthropic-version")) {
    headers.emplace_back("anthropic-version", "2023-06-01");
  }
  return headers;
}

web::Response model_error(std::string_view path, const Error& error) {
  const bool anthropic = path.find("/v1/messages") != std::string_view::npos;
  json::object detail{{"type", error_type(error.code(), anthropic)},
                      {"message", cat("Postern: ", error.what())}};
  json::object body;
  if (anthropic) {
    body["type"] = "error";
  } else {
    detail["param"] = nullptr;
    detail["code"] = code_name(error.code());
  }
  body["error"] = std::move(detail);
  return web::json_response(http_status(error.code()), body);
}

}  // namespace postern
