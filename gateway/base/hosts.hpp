// Listening addresses, and the check that stops DNS rebinding.
#pragma once

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern {

struct ListenAddress {
  std::string host;  // Without brackets.
  std::uint16_t port = 0;

  // "HOST:PORT" or "[IPV6]:PORT".
  static Result<ListenAddress> parse(std::string_view text);
  bool is_loopback() const;
  std::string str() const;
};

// Where a listener is reached. It follows from the settings and the listener, never from a
// request: a page on another port of this host could pass on what it had a passkey sign.
struct Site {
  std::string url;          // For links, without a final slash: the public one, if there is one.
  std::string public_host;  // Empty if there is none.
  Strings origins;          // Each in the form of an Origin header.

  // `names` are further names of the listener. Throws Error for a public URL that is none, naming
  // the setting that gave it.
  static Site of(std::string_view public_url, const ListenAddress& listener, bool tls,
                 const Strings& names, std::string_view setting = "serve.public_url");
};

// The host of "HOST[:PORT]" or of an origin, in lower case and without brackets.
std::string host_of(std::string_view text);

// Whether a Host header names this server. A page that a stranger's name was rebound for still
// carries that name, so IP addresses and localhost always pass, and other names only if listed.
bool is_own_host(std::string_view header, const Strings& names);
// Whether an Origin header is of a page on this machine or under one of the names.
bool is_local_origin(std::string_view origin, const Strings& names);

}  // namespace postern
