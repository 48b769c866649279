// IP addresses, as far as limits and proxies need them.
#pragma once

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern {

// An address, or a range of them.
class Network {
 public:
  // "192.0.2.7", "172.16.0.0/12" or the like in IPv6.
  static Result<Network> parse(std::string_view text);
  bool has(std::string_view address) const;

 private:
  std::string prefix_;  // Its bits, as digits. IPv4 stands as IPv6 maps it.
};

// What one subscriber is taken to hold: an IPv4 address, or the /64 of an IPv6 address. Empty for
// anything that is no IP address.
std::string subscriber_of(std::string_view address);
// Whether it is 127.0.0.1 or ::1. A program can take any other address of 127.0.0.0/8 at will.
bool is_localhost(std::string_view address);

}  // namespace postern
