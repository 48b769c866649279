// The token endpoint. Anyone can call it, with a code or a refresh token that they have stolen.
#include "connectors/oauth/flows.hpp"
#include "gateway/base/crypto.hpp"
#include "gateway/features/oauth/authorization_server.hpp"

namespace postern {
namespace {

constexpr Seconds kAccessLife = std::chrono::hours(1);
// A client may refresh twice at once, or lose an answer and ask again.
constexpr Seconds kRefreshGrace = std::chrono::minutes(1);
constexpr std::size_t kShortestVerifier = 43, kLongestVerifier = 128, kLongestStem = 56;

OAuthError dead_grant(std::string_view why) {
  return {"invalid_grant", cat(why, " Sign in again.")};
}

// An earlier sign-in of the same client may still be in use, so it keeps its name.
std::string free_token_name(sql::Connection& db, std::int64_t user_id, const std::string& wanted) {
  auto name = wanted;
  for (int number = 2; store::token_by_name(db, user_id, name); ++number)
    name = cat(wanted.substr(0, kLongestStem), '-', number);
  return name;
}

}  // namespace

// Only the family's hash is stored, and only the key gives the next of a family.
std::string AuthorizationServer::refresh_token(std::string_view family,
                                               std::int64_t generation) const {
  const auto words = cat(family, '.', generation);
  return cat(words, '.', hex(crypto::hmac(key_, {"refresh token", words})));
}

std::optional<AuthorizationServer::Presented> AuthorizationServer::read_refresh_token(
    sql::Connection& db, std::string_view secret) const {
  const auto parts = split(secret, '.');
  const auto generation = parts.size() == 3 ? parse_integer(parts[1]).value_or(0) : 0;
  if (!crypto::equal(secret, refresh_token(parts.front(), generation))) return std::nullopt;
  auto found = store::authorization_by_family(db, crypto::sha256({parts.front()}));
  if (!found) return std::nullopt;
  return Presented{std::move(*found), std::string(parts.front()), generation};
}

bool AuthorizationServer::has_issued(std::string_view secret) {
  if (secret.empty()) return false;
  const auto hash = crypto::sha256({secret});
  if (const std::lock_guard lock(mutex_); consents_.contains(hash)) return true;
  const auto db = core_.db.read();
  if (const auto access = store::access_token(*db, hash))
    return !store::token_by_id(*db, access->first).value_or(Token()).revoked;
  const auto presented = read_refresh_token(*db, secret);
  return presented &&
         !store::token_by_id(*db, presented->authorization.token_id).value_or(Token()).revoked;
}

void AuthorizationServer::authenticate(TypedFields& form, std::string_view client_id) const {
  if (form["client_id"] != client_id) throw dead_grant("That was given to another client.");
  const auto client = store::oauth_client(*core_.db.read(), client_id);
  if (client && !client->secret_hash.empty() &&
      !crypto::equal(client->secret_hash, crypto::sha256({form["client_secret"]})))
    throw OAuthError{"invalid_client", "The client's secret is missing or wrong."};
}

json::object AuthorizationServer::issue(Tx& tx, const Authorization& authorization,
                                        std::string_view family) {
  const auto token = store::token_by_id(tx.db, authorization.token_id).value();
  return {{"access_token", tokens_.issue_access(tx, token, kAccessLife)},
          {"token_type", "Bearer"},
          {"expires_in", kAccessLife.count()},
          {"refresh_token", refresh_token(family, authorization.generation)},
          {"scope", kScope}};
}

// Two hold it, and nothing tells which is the thief (RFC 9700 section 4.14.2).
void AuthorizationServer::revoke_replayed(Tx& tx, std::int64_t token_id) {
  const auto caller = load_caller(tx.db, token_id, core_.now());
  if (!caller || caller->revoked()) return;
  auto authorization = store::authorization_of(tx.db, token_id).value();
  authorization.replayed = core_.now();
  store::update_authorization(tx.db, authorization);
  core_.audit.append(tx, {caller->user.name, caller->token().name, "token.replayed", "deny"});
  outbox_.stop_revoked(tx, caller->user.id, tokens_.revoke(tx, caller->user, caller->token().name));
}

json::object AuthorizationServer::redeem(TypedFields& form) {
  const std::lock_guard lock(mutex_);
  const auto found = consents_.find(crypto::sha256({form["code"]}));
  if (found == consents_.end() || found->second.expires <= core_.now())
    throw dead_grant("The code is unknown, or has expired.");
  auto& given = found->second;
  const auto& request = given.request;
  authenticate(form, request.client.id);
  const auto& verifier = form["code_verifier"];
  if (verifier.size() < kShortestVerifier || verifier.size() > kLongestVerifier ||
      !crypto::equal(connectors::oauth::code_challenge(verifier), request.challenge))
    throw dead_grant("The code_verifier does not fit the challenge.");
  if (const auto& named = form["redirect_uri"]; !named.empty() && named != request.redirect.text)
    throw dead_grant("The code was given for another redirect.");
  if (given.token_id != 0) {
    core_.db.write([&](Tx& tx) { revoke_replayed(tx, given.token_id); });
    throw dead_grant("The code has been used already.");
  }

  Authorization made{0, request.client.id, request.client.name, request.redirect.host,
                     1, core_.now()};
  auto answer = core_.db.write([&](Tx& tx) {
    const auto user = store::user_by_id(tx.db, given.user_id);
    if (!user) throw Error(Code::not_found, "Its user has been removed.");
    // The token's own secret is given to nobody.
    made.token_id =
        tokens_.create(tx, *user, free_token_name(tx.db, user->id, given.name), given.grant).id;
    const auto family = crypto::random_id("psr_", 24);
    store::insert_authorization(tx.db, made, crypto::sha256({family}));
    return issue(tx, made, family);
  });
  given.token_id = made.token_id;
  return answer;
}

json::object AuthorizationServer::refresh(TypedFields& form) {
  const auto presented = read_refresh_token(*core_.db.read(), form["refresh_token"]);
  if (!presented) throw dead_grant("The refresh token is unknown.");
  const auto token_id = presented->authorization.token_id;
  authenticate(form, presented->authorization.client_id);
  const auto caller = load_caller(*core_.db.read(), token_id, core_.now());
  const auto refusal = caller ? caller->refusal(core_.now()) : std::nullopt;
  if (!caller || (refusal && refusal->code() == Code::unauthorized))
    throw dead_grant("The token has expired, or was revoked.");
  const auto under_way = rate_limits_.admit(*caller);

  auto answer = core_.db.write([&](Tx& tx) {
    auto current = store::authorization_of(tx.db, token_id).value();
    const auto now = core_.now();
    // One that is ahead was given out after the backup from which this home was restored.
    if (presented->generation >= current.generation) {
      current.generation = presented->generation + 1;
      current.rotated = now;
      store::update_authorization(tx.db, current);
    } else if (presented->generation + 1 < current.generation ||
               std::chrono::abs(now - current.rotated) > kRefreshGrace) {
      revoke_replayed(tx, token_id);
      return json::object();
    }
    core_.audit.append(tx, {caller->user.name, caller->token().name, "token.refreshed", "allow"});
    return issue(tx, current, presented->family);
  });
  if (answer.empty())
    throw dead_grant("The refresh token has been used already, so its token was revoked.");
  return answer;
}

json::object AuthorizationServer::exchange(TypedFields form) {
  const auto& type = form["grant_type"];
  if (type != "authorization_code" && type != "refresh_token") {
    throw OAuthError{"unsupported_grant_type",
                     "Send a form whose grant_type is authorization_code or refresh_token."};
  }
  if (!is_own_resource(form["resource"]))
    throw OAuthError{"invalid_target", cat("Tokens are good only for ", issuer(), "/mcp.")};
  try {
    return type == "refresh_token" ? refresh(form) : redeem(form);
  } catch (const Error& error) {
    if (error.code() == Code::limited) throw;
    throw dead_grant(error.what());
  }
}

void AuthorizationServer::sign_out(TypedFields form) {
  const auto& secret = form["token"];
  const auto presented = read_refresh_token(*core_.db.read(), secret);
  const auto access = store::access_token(*core_.db.read(), crypto::sha256({secret}));
  const auto found = presented ? presented->authorization
                     : access  ? store::authorization_of(*core_.db.read(), access->first)
                               : std::nullopt;
  if (!found) return;
  authenticate(form, found->client_id);
  const auto caller = load_caller(*core_.db.read(), found->token_id, core_.now());
  if (!caller || caller->has_expired(core_.now())) return;
  core_.db.write([&](Tx& tx) {
    tokens_.expire(tx, found->token_id);
    core_.audit.append(tx, {caller->user.name, caller->token().name, "token.signed_out", "allow"});
  });
}

}  // namespace postern
