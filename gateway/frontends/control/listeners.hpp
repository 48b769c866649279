// The addresses at which `serve` listens, from its options and the settings.
#pragma once

#include <system_error>

#include "gateway/base/home.hpp"
#include "gateway/base/hosts.hpp"
#include "gateway/base/settings.hpp"
#include "web/server/server.hpp"
#include "web/server/tls.hpp"

namespace postern {

struct ListenOptions {
  std::string agent, dashboard, metrics;  // HOST:PORT. Empty: as the settings say.
  bool allow_plain_http = false;
  bool any_free_port = false;  // If a port that was not asked for is taken.
};

// The URL that the agents' listener would get from the settings alone. Throws Error where serving
// would, for a bad address, proxy or certificate.
std::string planned_agent_url(const Home& home, const Settings& settings);

using Certificate = std::shared_ptr<const web::Certificate>;

struct Listener {
  static constexpr std::string_view kAgentsFlag = "--listen";

  Listener(std::string_view option, const std::string& asked, const std::string& usual,
           const ListenOptions& options, Certificate own)
      : flag(option),
        address(ListenAddress::parse(asked.empty() ? usual : asked).value()),
        may_move(asked.empty() && options.any_free_port),
        certificate(std::move(own)) {
    if (address.is_loopback() || certificate || options.allow_plain_http) return;
    throw invalid(
        cat(address.str(), " is open to other machines, and what it serves would ",
            "cross the network unencrypted. Set serve.tls_certificate and serve.tls_key, ",
            "listen on loopback behind a TLS proxy or an SSH tunnel, or pass --allow-plain-http."));
  }

  Site site(const Settings& settings) const {
    return Site::of(settings.public_url, address, certificate != nullptr, settings.hosts);
  }

  // The same, for the listener of agents. Clients on this machine call it by name or by address.
  Site agents_site(const Settings& settings) const {
    auto names = hosts(settings);
    names.insert(names.end(), {"127.0.0.1", "::1"});
    const bool by_name = certificate && !address.is_loopback() && !settings.public_url.empty();
    return Site::of(settings.agents_url.empty() && by_name ? url(settings) : settings.agents_url,
                    address, certificate != nullptr, names, "serve.agents_url");
  }
  Strings hosts(const Settings& settings) const {
    auto names = settings.hosts;
    names.push_back(address.host);
    if (!settings.public_url.empty()) names.push_back(site(settings).public_host);
    if (flag == kAgentsFlag && !settings.agents_url.empty())
      names.push_back(
          Site::of(settings.agents_url, address, false, {}, "serve.agents_url").public_host);
    return names;
  }

  std::string url(const Settings& settings) const {
    if (!certificate) return "http://" + address.str();
    // A client must use a name that the certificate has.
    const auto name = site(settings).public_host;
    const bool by_name = !address.is_loopback() && !name.empty();
    return "https://" + ListenAddress{by_name ? name : address.host, address.port}.str();
  }

  // Gives its URL.
  std::string open(web::Server& server, web::Service& service, const Settings& settings) {
    try {
      address.port = server.listen(address.host, address.port, service, certificate);
      return url(settings);
    } catch (const std::system_error& error) {
      const bool taken = error.code() == std::errc::address_in_use;
      if (taken && std::exchange(may_move, false)) {
        address.port = 0;
        return open(server, service, settings);
      }
      throw Error(Code::conflict,
                  cat("Cannot listen on ", address.str(), ": ",
                      taken ? "the port is in use. Stop the program that has it, or choose"
                            : error.code().message() + ". Choose",
                      " another address with ", flag, " HOST:PORT."));
    }
  }

  std::string_view flag;
  ListenAddress address;
  bool may_move;
  Certificate certificate;
};

// Null if the settings name none.
Certificate certificate_of(const Home& home, const Settings& settings);
Listener agents_listener(const Settings& settings, const ListenOptions& options,
                         const Certificate& certificate);
std::optional<Listener> metrics_listener(const Settings& settings, const ListenOptions& options,
                                         const Certificate& certificate);

}  // namespace postern
