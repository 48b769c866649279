#include "gateway/programs/postern/wiring/serving.hpp"

#include <cstdlib>
#include <system_error>

#include "gateway/base/crypto.hpp"
#include "gateway/base/hosts.hpp"
#include "gateway/base/log.hpp"
#include "gateway/core/identity/passkeys.hpp"
#include "gateway/features/http/services.hpp"
#include "gateway/frontends/agent/service.hpp"
#include "gateway/frontends/control/shared.hpp"
#include "gateway/frontends/control/socket.hpp"
#include "gateway/frontends/dashboard/admin/route.hpp"
#include "gateway/frontends/dashboard/service.hpp"
#include "gateway/frontends/metrics/metrics.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"
#include "web/server/tls.hpp"

namespace postern {
namespace {

constexpr Seconds kPatienceForSends{30};

using Certificate = std::shared_ptr<const web::Certificate>;

Certificate certificate_of(const Home& home, const Settings& settings) {
  if (settings.tls_certificate.empty() != settings.tls_key.empty()) {
    throw invalid("Give both serve.tls_certificate and serve.tls_key in the settings, or neither.");
  }
  if (settings.tls_key.empty()) return nullptr;
  const auto in_home = [&](const std::string& file) {
    return file.starts_with('/') ? file : cat(home.path(), '/', file);
  };
  return std::make_shared<web::Certificate>(in_home(settings.tls_certificate),
                                            in_home(settings.tls_key));
}

struct Listener {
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

  Strings hosts(const Settings& settings) const {
    auto names = settings.hosts;
    names.push_back(address.host);
    if (!settings.public_url.empty()) names.push_back(site(settings).public_host);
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

// On loopback, a certificate that no program could verify is left out, since none is needed there.
Listener for_programs(Listener listener) {
  const auto& certificate = listener.certificate;
  if (certificate && listener.address.is_loopback() && !certificate->names(listener.address.host)) {
    listener.certificate = nullptr;
  }
  return listener;
}

Listener agents_listener(const Settings& settings, const ListenOptions& options,
                         const Certificate& certificate) {
  return for_programs({"--listen", options.agent, settings.listen, options, certificate});
}

std::optional<Listener> metrics_listener(const Settings& settings, const ListenOptions& options,
                                         const Certificate& certificate) {
  if (options.metrics.empty() && settings.metrics.empty()) return std::nullopt;
  return for_programs({"--metrics", options.metrics, settings.metrics, options, certificate});
}

}  // namespace

std::string planned_agent_url(const Home& home, const Settings& settings) {
  return agents_listener(settings, {.allow_plain_http = true}, certificate_of(home, settings))
      .url(settings);
}

struct Serving::Parts {
  Parts(Gateway& served, Listener for_agents, Listener for_owners,
        std::optional<Listener> for_metrics)
      : gateway(served),
        agent(
            gateway, [this](std::function<void()> job) { server.post(std::move(job)); },
            for_agents.hosts(gateway.settings)),
        owner(gateway, for_owners.hosts(gateway.settings), admin_route),
        metrics(gateway, for_metrics ? for_metrics->hosts(gateway.settings) : Strings()),
        agent_url(for_agents.open(server, agent, gateway.settings)),
        dashboard_url(for_owners.open(server, owner, gateway.settings)),
        metrics_url(for_metrics ? for_metrics->open(server, metrics, gateway.settings) : ""),
        bound{for_agents.address.str(), for_owners.address.str(),
              for_metrics ? for_metrics->address.str() : ""},
        control(gateway, server,
                {{"agent_url", agent_url},
                 {"dashboard_url", dashboard_url},
                 {"instance", crypto::random_id("")}}),
        for_runs(gateway.home, server, agent),
        shared(gateway, server, agent) {
    gateway.logins.passkeys().serve_at(for_owners.site(gateway.settings));
  }

  ~Parts() {
    gateway.signals.close();
    if (!gateway.dispatcher.stop(kPatienceForSends)) {
      log(Level::warning, "serve.stopped",
          {{"problem",
            "A server has not answered in time. The next start will sort out that action."}});
      std::_Exit(0);
    }
    const auto parts = gateway.parts();
    std::for_each(parts.rbegin(), parts.rend(), [](Part* part) { part->stop(); });
    gateway.mailboxes.stop();
    server.stop();
  }

  Gateway& gateway;
  web::Server server{log_server};
  AgentService agent;
  OwnerService owner;
  MetricsService metrics;
  std::string agent_url, dashboard_url, metrics_url;
  ListenOptions bound;
  ControlSocket control;
  RunSocket for_runs;
  SharedSocket shared;
};

Serving::Serving(Gateway& gateway, const ListenOptions& options) {
  const auto& settings = gateway.settings;
  const auto certificate = certificate_of(gateway.home, settings);
  parts_ = std::make_unique<Parts>(
      gateway, agents_listener(settings, options, certificate),
      Listener("--dashboard", options.dashboard, settings.dashboard, options, certificate),
      metrics_listener(settings, options, certificate));
  gateway.agent_url = parts_->agent_url;
  gateway.dashboard_url = parts_->dashboard_url;
  Strings own{gateway.agent_url, gateway.dashboard_url, parts_->metrics_url};
  std::erase(own, "");
  gateway.services->set_own_listeners(own);
  gateway.mailboxes.start();
  gateway.dispatcher.start();
  for (auto* part : gateway.parts()) part->start();
  parts_->server.start();
}

Serving::~Serving() = default;

const std::string& Serving::agent_url() const { return parts_->agent_url; }
const std::string& Serving::dashboard_url() const { return parts_->dashboard_url; }
const std::string& Serving::metrics_url() const { return parts_->metrics_url; }
const ListenOptions& Serving::bound() const { return parts_->bound; }

}  // namespace postern
