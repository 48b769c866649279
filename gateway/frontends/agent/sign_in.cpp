#include "gateway/frontends/agent/sign_in.hpp"

#include "web/api.hpp"

namespace postern {
namespace {

constexpr std::string_view kResourceMetadata = "/.well-known/oauth-protected-resource";
constexpr std::string_view kServerMetadata = "/.well-known/oauth-authorization-server";
constexpr std::string_view kRegisterPath = "/oauth/register";
constexpr std::string_view kTokenPath = "/oauth/token";
constexpr std::string_view kRevokePath = "/oauth/revoke";

bool is_oauth_form(std::string_view path) { return path == kTokenPath || path == kRevokePath; }

bool is_sign_in_route(std::string_view path) {
  if (is_oauth_form(path) || path == kRegisterPath || path == kServerMetadata) return true;
  if (!path.starts_with(kResourceMetadata)) return false;
  path.remove_prefix(kResourceMetadata.size());
  return path.empty() || path == "/mcp";
}

// RFC 6749 section 2.3.1.
web::Form form_with_client(const web::Request& request) {
  auto form = web::parse_form(request.body);
  constexpr std::string_view kBasic = "Basic ";
  if (const auto header = request.header("Authorization").value_or("");
      istarts_with(header, kBasic)) {
    const auto pair = from_base64(header.substr(kBasic.size())).value_or("");
    const auto colon = std::min(pair.find(':'), pair.size());
    form["client_id"] = net::percent_decoded(pair.substr(0, colon));
    form["client_secret"] = net::percent_decoded(pair.substr(std::min(colon + 1, pair.size())));
  }
  return form;
}

// RFC 8414.
json::object server_metadata(const std::string& issuer, const Site& dashboard) {
  const auto methods = to_array({"none", "client_secret_post", "client_secret_basic"});
  return {{"issuer", issuer},
          {"authorization_endpoint", dashboard.url + "/authorize"},
          {"token_endpoint", cat(issuer, kTokenPath)},
          {"registration_endpoint", cat(issuer, kRegisterPath)},
          {"revocation_endpoint", cat(issuer, kRevokePath)},
          {"scopes_supported", to_array({cat(AuthorizationServer::kScope), "offline_access"})},
          {"response_types_supported", to_array({"code"})},
          {"grant_types_supported", to_array({"authorization_code", "refresh_token"})},
          {"token_endpoint_auth_methods_supported", methods},
          {"revocation_endpoint_auth_methods_supported", methods},
          {"code_challenge_methods_supported", to_array({"S256"})},
          {"client_id_metadata_document_supported", true},
          {"authorization_response_iss_parameter_supported", true}};
}

// Tells a client that lacks a good token where to learn how to get one (RFC 9728 section 5.1).
web::Response with_challenge(web::Response response, const std::string& origin, bool had_token) {
  if (response.status != 401 || origin.empty()) return response;
  for (auto& [name, value] : response.headers) {
    if (name != "WWW-Authenticate") continue;
    value += cat(had_token ? R"(, error="invalid_token")" : "", R"(, resource_metadata=")", origin,
                 kResourceMetadata, R"(/mcp", scope=")", AuthorizationServer::kScope, '"');
  }
  return response;
}

}  // namespace

// Empty if the settings do not say how the listener is reached under that name.
std::string SignInService::origin_for(const web::Request& request) const {
  const auto& site = core_.agents_site;
  const auto host = lower(request.header("Host").value_or(""));
  const bool is_public = !site.public_host.empty();
  if (is_public && (request.forwarded || host_of(host) == site.public_host)) return site.url;
  for (const auto& origin : site.origins) {
    if (origin.substr(origin.find("//") + 2) == host) return origin;
  }
  return is_public ? site.url : "";
}

web::Standing SignInService::standing_of(const web::Request& request) {
  if (request.path == kRegisterPath) return {.cost = web::Standing::costly};
  if (is_oauth_form(request.path)) {
    auto form = web::parse_form(request.body);
    return {server_.has_issued(form[form.contains("code") ? "code" : "refresh_token"])};
  }
  // A client whose access token has run out must get its 401, to know that it should refresh.
  return {agents_.has_live_token(request) || server_.has_issued(web::bearer_token(request))};
}

std::variant<std::size_t, web::Response> SignInService::admit(const web::Request& head) {
  if (is_sign_in_route(head.path)) return kSmallBody;
  auto verdict = agents_.admit(head);
  if (auto* refusal = std::get_if<web::Response>(&verdict))
    return with_challenge(std::move(*refusal), origin_for(head),
                          head.header("Authorization").has_value());
  return verdict;
}

web::Response SignInService::answer(const web::Request& request) {
  agents_.require_own_origin(request);
  const std::string_view path = request.path;
  if (const std::string method = path.starts_with("/oauth/") ? "POST" : "GET";
      request.method != method) {
    auto response = error(405, cat("Use ", method, " on this route."));
    response.headers.emplace_back("Allow", method);
    return response;
  }
  const auto origin = origin_for(request);
  if (origin.empty()) {
    throw Error(
        Code::conflict,
        "Clients cannot sign in at this address until it is serve.agents_url in the settings.");
  }
  if (path == kServerMetadata)
    return web::json_response(200, server_metadata(server_.issuer(), core_.site));
  if (path == kTokenPath)
    return web::json_response(200, server_.exchange(form_with_client(request)));
  if (path == kRevokePath) {
    server_.sign_out(form_with_client(request));
    return web::json_response(200, {});
  }
  if (path == kRegisterPath) {
    const auto given = parse_json(request.body);
    if (!given || !given->is_object())
      throw OAuthError{"invalid_client_metadata", "Send the client's metadata as a JSON object."};
    return web::json_response(201, server_.register_client(given->get_object()));
  }
  return web::json_response(200,
                            {{"resource", origin + "/mcp"},
                             {"resource_name", "Postern"},
                             {"authorization_servers", to_array({server_.issuer()})},
                             {"scopes_supported", to_array({cat(AuthorizationServer::kScope)})},
                             {"bearer_methods_supported", to_array({"header"})}});
}

void SignInService::handle(web::Request request, web::Respond respond) {
  if (!is_sign_in_route(request.path)) {
    auto challenging = [respond = std::move(respond), origin = origin_for(request),
                        had_token =
                            request.header("Authorization").has_value()](web::Response response) {
      respond(with_challenge(std::move(response), origin, had_token));
    };
    return agents_.handle(std::move(request), std::move(challenging));
  }
  try {
    respond(answer(request));
  } catch (const OAuthError& refusal) {
    respond(
        web::json_response(refusal.error == "invalid_client" ? 401 : 400,
                           {{"error", refusal.error}, {"error_description", refusal.description}}));
  } catch (const Error& refusal) {
    respond(web::json_response(refusal));
  }
}

}  // namespace postern
