#include "gateway/control/serving.hpp"

#include <cstdlib>
#include <system_error>

#include "gateway/agent/service.hpp"
#include "gateway/base/log.hpp"
#include "gateway/control/socket.hpp"
#include "gateway/gateway.hpp"
#include "gateway/owner/service.hpp"
#include "gateway/services/services.hpp"
#include "gateway/support/hosts.hpp"

namespace postern {
namespace {

constexpr Seconds kPatienceForSends{30};

struct Listener {
  Listener(std::string_view option, const std::string& asked, const std::string& usual,
           const ListenOptions& options)
      : flag(option),
        address(ListenAddress::parse(asked.empty() ? usual : asked).value()),
        may_move(asked.empty() && options.any_free_port) {
    if (address.is_loopback() || options.allow_plain_http) return;
    throw invalid(cat(address.str(), " is open to other machines, and tokens and passwords would ",
                      "cross the network unencrypted. Listen on loopback behind a TLS proxy or an ",
                      "SSH tunnel, or pass --allow-plain-http."));
  }

  Strings hosts(const Settings& settings) const {
    auto names = settings.hosts;
    names.push_back(address.host);
    return names;
  }

  // Gives its URL.
  std::string open(web::Server& server, web::Service& service) {
    try {
      address.port = server.listen(address.host, address.port, service);
      return "http://" + address.str();
    } catch (const std::system_error& error) {
      const bool taken = error.code() == std::errc::address_in_use;
      if (taken && std::exchange(may_move, false)) {
        address.port = 0;
        return open(server, service);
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
};

}  // namespace

struct Serving::Parts {
  Parts(Gateway& served, Listener for_agents, Listener for_owners)
      : gateway(served),
        agent(
            gateway, [this](std::function<void()> job) { server.post(std::move(job)); },
            for_agents.hosts(gateway.settings)),
        owner(gateway, for_owners.hosts(gateway.settings)),
        agent_url(for_agents.open(server, agent)),
        dashboard_url(for_owners.open(server, owner)),
        control(gateway, server, {{"agent_url", agent_url}, {"dashboard_url", dashboard_url}}),
        for_runs(gateway.home, server, agent) {}

  ~Parts() {
    gateway.signals.close();
    if (!gateway.dispatcher.stop(kPatienceForSends)) {
      log("a server has not answered in time; the next start will sort out that action");
      std::_Exit(0);
    }
    const auto parts = gateway.parts();
    std::for_each(parts.rbegin(), parts.rend(), [](Part* part) { part->stop(); });
    gateway.mailboxes.stop();
    server.stop();
  }

  Gateway& gateway;
  web::Server server{log};
  AgentService agent;
  OwnerService owner;
  std::string agent_url, dashboard_url;
  ControlSocket control;
  RunSocket for_runs;
};

Serving::Serving(Gateway& gateway, const ListenOptions& options)
    : parts_(std::make_unique<Parts>(
          gateway, Listener("--listen", options.agent, gateway.settings.listen, options),
          Listener("--dashboard", options.dashboard, gateway.settings.dashboard, options))) {
  gateway.agent_url = parts_->agent_url;
  gateway.dashboard_url = parts_->dashboard_url;
  gateway.services->set_own_listeners({gateway.agent_url, gateway.dashboard_url});
  gateway.mailboxes.start();
  gateway.dispatcher.start();
  for (auto* part : gateway.parts()) part->start();
  parts_->server.start();
}

Serving::~Serving() = default;

const std::string& Serving::agent_url() const { return parts_->agent_url; }
const std::string& Serving::dashboard_url() const { return parts_->dashboard_url; }

}  // namespace postern
