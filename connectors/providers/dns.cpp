#include "connectors/providers/dns.hpp"

#include <arpa/inet.h>
#include <resolv.h>

#include <array>
#include <memory>

#include "connectors/net/url.hpp"
#include "policy/values/text.hpp"

namespace postern::connectors::dns {
namespace {

bool is_plain_name(std::string_view host) {
  return host.size() > 1 &&
         host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == host.npos;
}

sockaddr_in address_of(const std::string& nameserver) {
  const auto url = net::Url::parse("dns://" + nameserver, "");
  sockaddr_in address{.sin_family = AF_INET};
  if (!url || ::inet_pton(AF_INET, url->host.c_str(), &address.sin_addr) != 1) {
    throw invalid("discovery.nameserver must be an IPv4 address, with :PORT if that is not 53.");
  }
  address.sin_port = htons(url->port.value_or(53));
  return address;
}

}  // namespace

std::vector<Target> targets_in(std::string_view answer, Type type) {
  std::vector<Target> targets;
  const auto* bytes = reinterpret_cast<const unsigned char*>(answer.data());
  ns_msg message{};
  if (ns_initparse(bytes, static_cast<int>(answer.size()), &message) != 0) return targets;
  const int numbers = type == Type::mx ? 2 : 6;  // RFC 1035 section 3.3.9, and RFC 2782.
  ns_rr record{};
  for (int i = 0; ns_parserr(&message, ns_s_an, i, &record) == 0; ++i) {
    std::array<char, NS_MAXDNAME> name{};
    if (record.type != static_cast<int>(type) || record.rdlength <= numbers ||
        dn_expand(bytes, bytes + answer.size(), record.rdata + numbers, name.data(), name.size()) <
            0) {
      continue;
    }
    Target target{static_cast<int>(ns_get16(record.rdata)), lower(name.data())};
    if (type == Type::srv) target.port = static_cast<std::uint16_t>(ns_get16(record.rdata + 4));
    // The root, as a target, says that there is no such service.
    if (is_plain_name(target.host)) targets.push_back(std::move(target));
  }
  std::ranges::stable_sort(
      targets, [](const Target& a, const Target& b) { return a.priority < b.priority; });
  return targets;
}

std::vector<Target> look_up(const std::string& name, Type type, const std::string& nameserver) {
  struct __res_state state{};
  if (res_ninit(&state) != 0) return {};
  const std::unique_ptr<struct __res_state, void (*)(res_state)> closer(&state, res_nclose);
  state.retrans = 2;
  state.retry = 1;
  if (!nameserver.empty()) {
    state.nsaddr_list[0] = address_of(nameserver);
    state.nscount = 1;
  }
  std::string answer(NS_MAXMSG, '\0');
  const int size = res_nquery(&state, name.c_str(), ns_c_in, static_cast<int>(type),
                              reinterpret_cast<unsigned char*>(answer.data()), NS_MAXMSG);
  answer.resize(static_cast<std::size_t>(std::clamp(size, 0, NS_MAXMSG)));
  return targets_in(answer, type);
}

}  // namespace postern::connectors::dns
