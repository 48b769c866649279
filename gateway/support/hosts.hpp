// Listening addresses, and the check that stops DNS rebinding.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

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

// Whether a Host header names this server. A page that a stranger's name was rebound for still
// carries that name, so IP addresses and localhost always pass, and other names only if listed.
bool is_own_host(std::string_view header, const Strings& names);
// Whether an Origin header is of a page on this machine or under one of the names.
bool is_local_origin(std::string_view origin, const Strings& names);

}  // namespace postern
