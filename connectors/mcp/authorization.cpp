#include "connectors/mcp/authorization.hpp"

#include "policy/values/json.hpp"

namespace postern::mcp {
namespace {

namespace oauth = connectors::oauth;

json::object object_in(const http::Response& response) {
  const auto parsed = parse_json(response.body);
  return response.status / 100 == 2 && parsed && parsed->is_object() ? parsed->get_object()
                                                                     : json::object();
}

// The first of those documents that is there, or nothing.
json::object first_document(const oauth::Client& client, const Strings& urls) {
  for (const auto& url : urls) {
    if (auto found = object_in(oauth::ask(client, url, {.method = "GET"})); !found.empty())
      return found;
  }
  return {};
}

std::string without_final_slash(std::string_view text) {
  return std::string(text.substr(0, text.find_last_not_of('/') + 1));
}

Error unusable(const oauth::Client& client, std::string_view why) {
  return {Code::upstream, cat("Postern cannot sign in to ", client.provider, ": ", why)};
}

// RFC 9728. A server from before that is its own authorization server.
void read_resource(oauth::Client& client, std::string_view challenge) {
  const auto server = oauth::endpoint_of(client, client.resource);
  const auto known = server.url.origin() + "/.well-known/oauth-protected-resource";
  const auto named = challenge_parameter(challenge, "resource_metadata");
  const auto about = first_document(
      client,
      named.empty() ? Strings{known + without_final_slash(server.path), known} : Strings{named});
  client.issuer = server.url.origin();
  const auto scope = challenge_parameter(challenge, "scope");
  client.also_asked = scope.empty() ? strings_at(about, "scopes_supported") : Strings{scope};
  if (about.empty()) return;
  // Otherwise this server could collect tokens that are meant for another.
  const auto resource = text_at(about, "resource");
  const auto place = net::follow(resource, resource);
  if (!place || place->url.scheme != server.url.scheme || place->url.host != server.url.host ||
      place->url.port_or_default() != server.url.port_or_default() ||
      !(server.path + '/').starts_with(without_final_slash(place->path) + '/'))
    throw unusable(client, "it asks for a token that is meant for another server.");
  client.resource = resource;
  if (const auto issuers = strings_at(about, "authorization_servers"); !issuers.empty())
    client.issuer = issuers.front();
}

// RFC 8414, or OpenID's form of it.
json::object read_issuer(oauth::Client& client) {
  const auto place = oauth::endpoint_of(client, client.issuer);
  const auto origin = place.url.origin();
  const auto path = without_final_slash(place.path);
  auto about = first_document(client, {cat(origin, "/.well-known/oauth-authorization-server", path),
                                       cat(origin, "/.well-known/openid-configuration", path),
                                       cat(origin, path, "/.well-known/openid-configuration")});
  if (about.empty())
    throw unusable(client, "it offers no sign-in. If it takes a secret, give that.");
  if (without_final_slash(text_at(about, "issuer")) != without_final_slash(client.issuer))
    throw unusable(client, "its sign-in service claims to be another.");
  if (!contains(strings_at(about, "code_challenge_methods_supported"), "S256"))
    throw unusable(client, "its sign-in service does not offer PKCE with S256.");
  client.issuer = text_at(about, "issuer");
  client.names_issuer = flag_at(about, "authorization_response_iss_parameter_supported");
  client.authorize_url = text_at(about, "authorization_endpoint");
  client.token_url = text_at(about, "token_endpoint");
  for (const auto* url : {&client.authorize_url, &client.token_url})
    oauth::endpoint_of(client, *url);
  if (!client.also_asked.empty() &&
      contains(strings_at(about, "scopes_supported"), "offline_access"))
    client.also_asked.emplace_back("offline_access");
  return about;
}

// RFC 7591.
void register_at(oauth::Client& client, const json::object& about, const std::string& redirect) {
  const auto url = text_at(about, "registration_endpoint");
  if (url.empty())
    throw unusable(client,
                   "it takes only clients that were registered with it. Give it a secret instead, "
                   "or the id of such a client.");
  const auto methods = strings_at(about, "token_endpoint_auth_methods_supported");
  const auto* method = methods.empty() || contains(methods, "none") ? "none"
                       : contains(methods, "client_secret_post")    ? "client_secret_post"
                                                                    : "client_secret_basic";
  const json::object wish{{"client_name", "Postern"},
                          {"application_type", redirect.starts_with("http:") ? "native" : "web"},
                          {"redirect_uris", to_array({redirect})},
                          {"grant_types", to_array({"authorization_code", "refresh_token"})},
                          {"response_types", to_array({"code"})},
                          {"token_endpoint_auth_method", method}};
  const auto response = oauth::ask(
      client, url,
      {.method = "POST", .headers = {{"Content-Type", "application/json"}}, .body = to_text(wish)});
  const auto made = object_in(response);
  client.registration = {text_at(made, "client_id"), text_at(made, "client_secret")};
  if (client.registration.id.empty())
    throw unusable(client, cat("it refused to register Postern (status ", response.status, ")."));
  const auto chosen = optional_text(made, "token_endpoint_auth_method").value_or(method);
  client.basic = chosen == "client_secret_basic";
  if (chosen == "none") client.registration.secret.clear();
}

}  // namespace

std::string challenge_parameter(std::string_view challenge, std::string_view name) {
  for (auto at = challenge.find(cat(name, '=')); at != npos;
       at = challenge.find(cat(name, '='), at + 1)) {
    if (at > 0 && challenge[at - 1] != ' ' && challenge[at - 1] != ',') continue;
    const auto value = challenge.substr(at + name.size() + 1);
    return std::string(value.starts_with('"') ? value.substr(1, value.find('"', 1) - 1)
                                              : value.substr(0, value.find_first_of(", ")));
  }
  return "";
}

oauth::Client find_authorization(oauth::Client client, std::string_view challenge,
                                 const std::string& redirect) {
  read_resource(client, challenge);
  const auto about = read_issuer(client);
  if (client.registration.id.empty()) register_at(client, about, redirect);
  return client;
}

}  // namespace postern::mcp
