// OAuth 2.0 with the owner's own client: the code flow with PKCE (RFC 6749, 7636 and 8252), the
// device flow (RFC 8628), and refreshing. The provider's answers are untrusted.
#pragma once

#include "connectors/http/client.hpp"
#include "connectors/net/dial.hpp"
#include "connectors/net/system.hpp"
#include "connectors/net/url.hpp"
#include "policy/values/json.hpp"

namespace postern::connectors::oauth {

// What the owner registered with the provider.
struct Registration {
  std::string id;
  std::string secret;  // Empty for a public client.
  std::string tenant;
};

struct Client {
  std::string provider;  // Its name, for messages.
  std::string authorize_url, token_url, device_url;
  std::string more_query;
  std::string ca_pem;
  Registration registration;
  Strings needed;      // The scopes that must be granted,
  Strings also_asked;  // and those that an answer need not name.
  // The rest is for an MCP server's, which that server has named.
  std::string resource;       // RFC 8707.
  std::string issuer;         // RFC 9207,
  bool names_issuer = false;  // if it has said that it does so.
  bool basic = false;         // It takes the client's secret in a header.
  bool may_be_plain = false;  // On loopback it needs no TLS.
  net::Locate locate;
};

struct Tokens {
  std::string access;
  std::string refresh;  // Empty: the one before it stays good.
  Seconds life{0};      // Of the access token.
};

// One of that client's URLs. Throws `invalid` unless it is of HTTPS, or may be plain.
net::Followed endpoint_of(const Client& client, const std::string& url);
// Sends the request there, and follows no redirect.
http::Response ask(const Client& client, const std::string& url, http::Request request);

// By the method S256 of RFC 7636 section 4.2.
std::string code_challenge(std::string_view verifier);

// One try at the code flow.
struct Challenge {
  std::string state, verifier, redirect;

  static Challenge fresh(std::string redirect);
  std::string url(const Client& client, std::string_view address) const;
  // The code in a redirect's URL or query. Empty if that does not belong to this try. Throws
  // `unauthorized` if it does, and the provider said no.
  std::optional<std::string> code_in(const Client& client, std::string_view url) const;
};

struct DeviceCode {
  std::string code;  // Secret.
  std::string user_code, url;
  Seconds interval{5};
};

// These block, and throw Error: `unauthorized` if asking again cannot help, otherwise `upstream`.
Tokens redeem(const Client& client, const Challenge& challenge, const std::string& code,
              const net::Signal* cancel);
Tokens refresh(const Client& client, const std::string& refresh_token, const net::Signal* cancel);
DeviceCode ask_for_device_code(const Client& client, const net::Signal* cancel);
// Empty while the owner has not answered. It lengthens the interval if it is told to.
std::optional<Tokens> poll(const Client& client, DeviceCode& device, const net::Signal* cancel);

// The provider asked to be left alone for a while.
class Throttled : public Error {
 public:
  Throttled(const std::string& message, Seconds asked)
      : Error(Code::upstream, message), wait(asked) {}
  Seconds wait;
};

}  // namespace postern::connectors::oauth
