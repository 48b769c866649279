// Which hosts a user may name who does not own this machine.
#include "connectors/net/url.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/core/credentials/credentials.hpp"

namespace postern {

net::Locate only_public(const Settings& settings) {
  return [allowed = settings.private_hosts](const std::string& host, std::uint16_t /*port*/,
                                            net::Deadline deadline, const net::Signal* cancel) {
    const auto is_it = [&](const std::string& listed) { return iequals(listed, host); };
    if (std::ranges::any_of(allowed, is_it)) return net::resolve(host, deadline, cancel);
    const auto is_public = [](const std::string& address) {
      return net::zone_of(address) == net::Zone::internet;
    };
    if (!net::is_local_host(host)) {
      auto addresses = net::resolve(host, deadline, cancel);
      if (std::ranges::all_of(addresses, is_public)) return addresses;
    }
    throw Error(
        Code::denied,
        cat(in_quotes(host), " is on this machine or a private network. Whoever owns the ",
            "home can allow it in serve.private_hosts, or add the account on the command line."));
  };
}

net::Locate locate_for(const Settings& settings, const Account& account, const std::string& url) {
  const auto server = net::Url::parse(url, "");
  return server && !contains(account.vetted_hosts, server->host) ? nullptr : only_public(settings);
}

}  // namespace postern
