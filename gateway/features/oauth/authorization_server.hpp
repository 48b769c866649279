// The feature by which MCP clients sign in: OAuth 2.1, with Postern as the authorization server.
// What a client gets in the end is an ordinary token, under secrets that soon run out.
#pragma once

#include "gateway/core/approval/proof.hpp"
#include "gateway/core/egress/egress.hpp"
#include "gateway/core/identity/limits.hpp"
#include "gateway/core/identity/tokens.hpp"
#include "gateway/features/oauth/store.hpp"
#include "gateway/features/registry/feature.hpp"

namespace postern {

// A refusal in the form of RFC 6749 section 5.2.
struct OAuthError {
  std::string_view error;
  std::string description;
};

// A client's link to the consent page, whose client and redirect are known to belong together.
struct ConsentRequest {
  ClientMetadata client;
  Redirect redirect;
  std::string state, challenge;
  std::optional<OAuthError> flaw;  // Why it cannot be granted.
};

class AuthorizationServer : public Feature {
 public:
  // The one scope. What a token may do is the owner's choice, and no client's.
  static constexpr std::string_view kScope = "postern";
  static constexpr std::string_view kConsent = "consent";  // The purpose of its Proof.

  // `key` signs refresh tokens.
  AuthorizationServer(Core& core, Tokens& tokens, RateLimits& rate_limits, Outbox& outbox,
                      const Egress& egress, std::string key)
      : core_(core),
        tokens_(tokens),
        rate_limits_(rate_limits),
        outbox_(outbox),
        egress_(egress),
        key_(std::move(key)) {}
  Declarations declare() override { return {}; }
  const std::string& issuer() const { return core_.agents_site.url; }

  // For the owner. These throw Error.
  // Nothing if the client has a document that this owner has yet to fetch.
  std::optional<ConsentRequest> read_request(const Actor& actor, TypedFields query);
  void fetch_document(const Actor& actor, const std::string& client_id);
  // These two give the URL at which the client learns the answer.
  std::string consent(const Proof& proof, const ConsentRequest& request, std::string name,
                      policy::Grant grant);
  std::string refuse(const ConsentRequest& request) const;

  // For clients, which anyone can be. These throw OAuthError.
  json::object register_client(const json::object& given);
  json::object exchange(TypedFields form);
  // RFC 7009. The token makes no more calls, and what it has proposed stays.
  void sign_out(TypedFields form);
  // Whether it is a code, an access token or a refresh token that was given out, live or not.
  bool has_issued(std::string_view secret);

 private:
  struct Consent {
    ConsentRequest request;
    std::int64_t user_id = 0;
    std::string name;
    policy::Grant grant;
    Time expires;
    std::int64_t token_id = 0;  // Once its code is spent.
  };
  struct Presented {
    Authorization authorization;
    std::string family;
    std::int64_t generation = 0;
  };

  bool is_own_resource(std::string_view resource) const;
  void authenticate(TypedFields& form, std::string_view client_id) const;
  json::object redeem(TypedFields& form);
  json::object refresh(TypedFields& form);
  json::object issue(Tx& tx, const Authorization& authorization, std::string_view family);
  std::string refresh_token(std::string_view family, std::int64_t generation) const;
  std::optional<Presented> read_refresh_token(sql::Connection& db, std::string_view secret) const;
  void revoke_replayed(Tx& tx, std::int64_t token_id);

  Core& core_;
  Tokens& tokens_;
  RateLimits& rate_limits_;
  Outbox& outbox_;
  const Egress& egress_;
  const std::string key_;
  std::mutex mutex_;
  std::map<std::string, Consent> consents_;  // By the hash of their codes.
  // By user and client, with the time until which each is used.
  std::map<std::pair<std::int64_t, std::string>, std::pair<ClientMetadata, Time>> documents_;
};

}  // namespace postern
