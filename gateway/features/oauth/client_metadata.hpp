// What an MCP client says of itself, as it registers (RFC 7591) or in its client ID document.
// Anyone can write either, under any name. Only the host of a redirect says who gets the token.
#pragma once

#include "connectors/net/url.hpp"
#include "policy/values/json.hpp"

namespace postern {

// Where a client has the owner's browser sent with the code.
struct Redirect {
  std::string text;
  std::string host;
  bool is_loopback = false;

  // It must use HTTPS, or HTTP on loopback.
  static Result<Redirect> parse(std::string_view text);
  // With those fields added to its query, but for the empty ones.
  std::string with(const std::vector<std::pair<std::string_view, std::string_view>>& fields) const;
};

struct ClientMetadata {
  std::string id, name;
  Strings redirects;
  std::string secret_hash;  // Empty for a public client.

  // Redirects that are of no use here, such as an app's own scheme, are left out.
  static Result<ClientMetadata> read(const json::object& given);
  static Result<ClientMetadata> read_document(std::string_view id, std::string_view text);
  // The one of its redirects that a request names. On loopback any port fits (RFC 8252
  // section 7.3).
  Result<Redirect> redirect(std::string_view asked) const;
};

// Whether a client's id is the URL of its document.
inline bool names_document(std::string_view id) { return id.starts_with("https://"); }
Result<net::Followed> document_url(std::string_view id);

}  // namespace postern
