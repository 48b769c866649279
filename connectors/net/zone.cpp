// The addresses come from DNS, so from whoever controls a name. The ranges follow IANA's
// registries of special-purpose addresses (RFC 6890).
#include "connectors/net/zone.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>

#include <array>
#include <cstring>
#include <memory>

#include "connectors/net/dial.hpp"
#include "policy/values/text.hpp"

namespace postern::net {
namespace {

// An IPv4 address stands in its mapped form, ::ffff:a.b.c.d.
using Ip = std::array<unsigned char, 16>;
constexpr std::size_t kV4At = 12;

Ip from_v4(const void* bytes) {
  Ip ip{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  std::memcpy(&ip[kV4At], bytes, 4);
  return ip;
}

std::optional<Ip> parse(const std::string& text) {
  Ip ip{};
  if (inet_pton(AF_INET, text.c_str(), ip.data()) == 1) return from_v4(ip.data());
  const auto without_scope = text.substr(0, text.find('%'));
  if (inet_pton(AF_INET6, without_scope.c_str(), ip.data()) == 1) return ip;
  return std::nullopt;
}

bool is_in(const Ip& ip, const std::string& start, std::size_t bits) {
  const Ip first = parse(start).value_or(Ip{});
  if (!contains(start, ':')) bits += kV4At * 8;
  for (std::size_t i = 0; i < bits; ++i) {
    if (((ip[i / 8] ^ first[i / 8]) & (0x80U >> (i % 8))) != 0) return false;
  }
  return true;
}

struct Range {
  const char* start;
  std::size_t bits;
  Zone zone;
};

// The first that fits counts.
constexpr Range kRanges[] = {
    {"0.0.0.0", 8, Zone::none},
    {"10.0.0.0", 8, Zone::local},
    {"100.100.100.200", 32, Zone::link_local},  // Alibaba Cloud's metadata.
    {"100.64.0.0", 10, Zone::local},
    {"127.0.0.0", 8, Zone::local},
    {"168.63.129.16", 32, Zone::link_local},  // Azure's platform services.
    {"169.254.0.0", 16, Zone::link_local},
    {"172.16.0.0", 12, Zone::local},
    {"192.0.0.0", 24, Zone::none},
    {"192.168.0.0", 16, Zone::local},
    {"198.18.0.0", 15, Zone::local},
    {"224.0.0.0", 3, Zone::none},
    {"0.0.0.0", 0, Zone::internet},
    {"::1", 128, Zone::local},
    {"fd00:ec2::", 32, Zone::link_local},  // Amazon's metadata.
    {"fc00::", 7, Zone::local},
    {"fe80::", 10, Zone::link_local},
    {"2001::", 32, Zone::none},  // Teredo.
    {"2000::", 3, Zone::internet},
};

}  // namespace

Zone zone_of(const std::string& address) {
  auto ip = parse(address);
  if (!ip) return Zone::none;
  if (is_in(*ip, "64:ff9b::", 96)) ip = from_v4(&(*ip)[kV4At]);  // NAT64, RFC 6052.
  if (is_in(*ip, "2002::", 16)) ip = from_v4(&(*ip)[2]);         // 6to4, RFC 3056.
  for (const auto& range : kRanges) {
    if (is_in(*ip, range.start, range.bits)) return range.zone;
  }
  return Zone::none;
}

bool is_this_machine(const std::string& address) {
  const auto ip = parse(address);
  if (!ip) return false;
  if (is_in(*ip, "127.0.0.0", 8) || is_in(*ip, "0.0.0.0", 8) || is_in(*ip, "::", 127)) return true;
  ifaddrs* found = nullptr;
  if (getifaddrs(&found) != 0) return true;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(found, freeifaddrs);
  for (const ifaddrs* at = found; at != nullptr; at = at->ifa_next) {
    const int family = at->ifa_addr != nullptr ? at->ifa_addr->sa_family : AF_UNSPEC;
    Ip own{};
    if (family == AF_INET) own = from_v4(&reinterpret_cast<sockaddr_in*>(at->ifa_addr)->sin_addr);
    if (family == AF_INET6) {
      std::memcpy(own.data(), &reinterpret_cast<sockaddr_in6*>(at->ifa_addr)->sin6_addr,
                  own.size());
    }
    if (own == *ip) return true;
  }
  return false;
}

bool is_local_host(const std::string& host) {
  if (is_ip_address(host)) return zone_of(host) != Zone::internet;
  const std::array endings{".localhost", ".local", ".lan", ".internal", ".home.arpa"};
  return !contains(host, '.') ||
         std::ranges::any_of(endings, [&](const char* end) { return host.ends_with(end); });
}

}  // namespace postern::net
