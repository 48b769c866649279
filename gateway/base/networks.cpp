#include "gateway/base/networks.hpp"

#include <arpa/inet.h>

#include <array>
#include <bitset>

namespace postern {
namespace {

constexpr std::size_t kAddressBits = 128, kBitsBeforeIpv4 = 96;

// Empty if it is no IP address.
std::string bits_of(std::string_view address) {
  const auto text = cat(contains(address, ':') ? "" : "::ffff:", address);
  std::array<unsigned char, 16> bytes{};
  if (contains(text, '\0') || inet_pton(AF_INET6, text.c_str(), bytes.data()) != 1) return "";
  if (!contains(address, ':') && !contains(address, '.')) return "";
  std::string bits;
  for (const auto byte : bytes) bits += std::bitset<8>(byte).to_string();
  return bits;
}

}  // namespace

Result<Network> Network::parse(std::string_view text) {
  const auto parts = split(trim(text), '/');
  Network network;
  network.prefix_ = bits_of(parts.front());
  const auto mapped_bits = contains(text, ':') ? 0 : kBitsBeforeIpv4;
  const auto most = static_cast<std::int64_t>(kAddressBits - mapped_bits);
  const auto length = parts.size() == 1 ? most : parse_integer(parts[1]).value_or(0);
  if (network.prefix_.empty() || parts.size() > 2 || length < 1 || length > most) {
    return invalid(cat(in_quotes(text), " is not an IP address or a range of them. Write it like ",
                       R"("127.0.0.1" or "172.16.0.0/12".)"));
  }
  network.prefix_.resize(mapped_bits + static_cast<std::size_t>(length));
  return network;
}

bool Network::has(std::string_view address) const { return bits_of(address).starts_with(prefix_); }

std::string subscriber_of(std::string_view address) {
  static const auto ipv4 = bits_of("0.0.0.0").substr(0, kBitsBeforeIpv4);
  const auto bits = bits_of(address);
  return bits.starts_with(ipv4) ? bits : bits.substr(0, kAddressBits / 2);
}

bool is_localhost(std::string_view address) {
  return address == "127.0.0.1" || address == "::1" || address == "::ffff:127.0.0.1";
}

}  // namespace postern
