// From a client's registration to the owner's answer. Anyone can register, and anyone can send the
// owner a link, so nothing here acts on either until the owner does.
#include "gateway/base/crypto.hpp"
#include "gateway/base/fields.hpp"
#include "gateway/features/oauth/authorization_server.hpp"

namespace postern {
namespace {

constexpr Seconds kCodeLife = std::chrono::minutes(5);
constexpr Seconds kDocumentLife = std::chrono::minutes(15);
constexpr Seconds kUnusedClientLife = std::chrono::days(1);
constexpr std::int64_t kMostUnusedClients = 1000;
constexpr std::size_t kChallengeLength = 43;

}  // namespace

json::object AuthorizationServer::register_client(const json::object& given) {
  auto read = ClientMetadata::read(given);
  if (!read) throw OAuthError{"invalid_redirect_uri", read.error().what()};
  auto client = std::move(read).value();
  client.id = crypto::random_id("client_", 16);
  const auto method = text_at(given, "token_endpoint_auth_method");
  const bool has_secret = method == "client_secret_post" || method == "client_secret_basic";
  const auto now = core_.now();
  json::object answer{{"client_id", client.id},
                      {"client_id_issued_at", to_unix(now)},
                      {"redirect_uris", to_array(client.redirects)},
                      {"grant_types", to_array({"authorization_code", "refresh_token"})},
                      {"response_types", to_array({"code"})},
                      {"token_endpoint_auth_method", has_secret ? method : "none"}};
  if (!client.name.empty()) answer["client_name"] = client.name;
  if (has_secret) {
    const auto secret = crypto::random_id("", 24);
    client.secret_hash = crypto::sha256({secret});
    answer["client_secret"] = secret;
    answer["client_secret_expires_at"] = 0;
  }
  core_.db.write([&](Tx& tx) {
    store::insert_oauth_client(tx.db, client, now);
    store::prune_oauth_clients(tx.db, now - kUnusedClientLife, kMostUnusedClients);
  });
  return answer;
}

// RFC 8707. Some clients name none.
bool AuthorizationServer::is_own_resource(std::string_view resource) const {
  if (resource.empty()) return true;
  const auto url = net::Url::parse(resource, "");
  if (!url || (!url->path.empty() && url->path != "/mcp")) return false;
  return std::ranges::any_of(core_.agents_site.origins, [&](const std::string& origin) {
    const auto own = net::Url::parse(origin, "");
    return own && own->scheme == url->scheme && own->host == url->host &&
           own->port_or_default() == url->port_or_default();
  });
}

void AuthorizationServer::fetch_document(const Actor& actor, const std::string& client_id) {
  const auto link = document_url(client_id).value();
  const auto failure = [&](std::string_view why) {
    return Error(Code::upstream, cat("The client's description at ", link.url.host,
                                     " is of no use, so nothing was connected. ", why));
  };
  http::Response response;
  try {
    response = egress_.client_document(actor, link);
  } catch (const Error& error) {
    if (error.code() != Code::denied) throw failure(error.what());
    throw failure(
        "It is on this machine or a private network. Whoever owns the home can allow that host in "
        "serve.private_hosts.");
  }
  if (response.status != 200)
    throw failure(cat("Its server answered with the status ", response.status, "."));
  auto client = ClientMetadata::read_document(client_id, response.body);
  if (!client) throw failure(client.error().what());
  const auto now = core_.now();
  const std::lock_guard lock(mutex_);
  std::erase_if(documents_, [&](const auto& entry) { return entry.second.second <= now; });
  documents_[{actor.user().id, client_id}] = {std::move(client).value(), now + kDocumentLife};
}

std::optional<ConsentRequest> AuthorizationServer::read_request(const Actor& actor,
                                                                TypedFields query) {
  const auto& id = query["client_id"];
  auto client = store::oauth_client(*core_.db.read(), id);
  if (names_document(id)) {
    const std::lock_guard lock(mutex_);
    const auto found = documents_.find({actor.user().id, id});
    if (found == documents_.end() || found->second.second <= core_.now()) return std::nullopt;
    client = found->second.first;
  }
  if (!client) {
    throw Error(
        Code::not_found,
        "Postern does not know this client, or has forgotten it since it went unused for a day. "
        "Remove Postern in the client, and add it again.");
  }
  ConsentRequest request{*client, client->redirect(query["redirect_uri"]).value(), query["state"],
                         query["code_challenge"]};
  if (query["response_type"] != "code") {
    request.flaw = {"unsupported_response_type", "The client must ask for a code."};
  } else if (query["code_challenge_method"] != "S256" ||
             request.challenge.size() != kChallengeLength) {
    request.flaw = {"invalid_request", "The client must use PKCE, with the method S256."};
  } else if (!is_own_resource(query["resource"])) {
    request.flaw = {
        "invalid_target",
        cat("The client asks for a token for another server. This one is ", issuer(), "/mcp.")};
  }
  return request;
}

std::string AuthorizationServer::consent(const Proof& proof, const ConsentRequest& request,
                                         std::string name, policy::Grant grant) {
  if (proof.purpose != kConsent) throw std::logic_error("that proof is not of a consent");
  if (request.flaw) throw invalid(request.flaw->description);
  require_plain_name("a token", name);
  core_.db.write([&](Tx& tx) {
    core_.audit.append(
        tx, {proof.user.name, name, "token.consented", "allow", "", {}, {request.redirect.host}});
  });
  const auto code = crypto::random_id("psc_", 24);
  const auto now = core_.now();
  const std::lock_guard lock(mutex_);
  std::erase_if(consents_, [&](const auto& entry) { return entry.second.expires <= now; });
  consents_[crypto::sha256({code})] = {request, proof.user.id, std::move(name), std::move(grant),
                                       now + kCodeLife};
  return request.redirect.with({{"code", code}, {"state", request.state}, {"iss", issuer()}});
}

std::string AuthorizationServer::refuse(const ConsentRequest& request) const {
  const auto why = request.flaw.value_or(OAuthError{"access_denied", "The owner declined."});
  return request.redirect.with({{"error", why.error},
                                {"error_description", why.description},
                                {"state", request.state},
                                {"iss", issuer()}});
}

}  // namespace postern
