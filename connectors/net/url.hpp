// The URL of a server.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "policy/values/result.hpp"

namespace postern::net {

struct Url {
  std::string scheme;  // In lower case, like the host.
  std::string host;    // An IPv6 address is without its brackets.
  std::optional<std::uint16_t> port;
  std::string path;  // Still percent-encoded, and without a final slash.

  // For http and https.
  std::uint16_t port_or_default() const { return port.value_or(scheme == "https" ? 443 : 80); }
  // scheme://host[:port]
  std::string origin() const;

  // scheme://host[:port][/path]. An error shows `example`, and never the text, which may hold a
  // password.
  static Result<Url> parse(std::string_view text, std::string_view example);
};

struct Followed {
  Url url;            // Without a path.
  std::string path;   // With any final slash.
  std::string query;  // Still percent-encoded.

  // As a request line has it.
  std::string target() const { return query.empty() ? path : path + '?' + query; }
};

// Where a reference leads from an absolute URL (RFC 3986 section 5), if that is a server's URL.
std::optional<Followed> follow(std::string_view from, std::string_view reference);

// Empty if a % is not followed by two hex digits.
std::string percent_decoded(std::string_view text);

}  // namespace postern::net
