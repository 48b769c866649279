#include "gateway/programs/postern/wiring/serving.hpp"

#include <cstdlib>
#include <system_error>

#include "gateway/base/log.hpp"
#include "gateway/features/runs/socket.hpp"
#include "gateway/frontends/agent/service.hpp"
#include "gateway/frontends/control/shared.hpp"
#include "gateway/frontends/control/socket.hpp"
#include "gateway/frontends/dashboard/admin/route.hpp"
#include "gateway/frontends/dashboard/service.hpp"
#include "gateway/frontends/metrics/metrics.hpp"

namespace postern {
namespace {

constexpr Seconds kPatienceForSends{30};

}  // namespace

struct Serving::Parts {
  Parts(Gateway& served, Listener for_agents, Listener for_owners,
        std::optional<Listener> for_metrics)
      : gateway(served),
        runner(gateway.core, gateway.tokens, gateway.rate_limits, gateway.registry,
               [this](std::function<void()> job) { server.post(std::move(job)); }),
        agent(gateway.core, runner, gateway.models, for_agents.hosts(gateway.core.settings)),
        owner({gateway.core, gateway.logins, gateway.approvals, gateway.outbox, gateway.mail,
               gateway.accounts, gateway.services, gateway.automations, gateway.notices,
               gateway.actions, gateway.agent_tokens, gateway.users},
              for_owners.hosts(gateway.core.settings), admin_route),
        metrics(gateway.core, gateway.mail.mailboxes,
                for_metrics ? for_metrics->hosts(gateway.core.settings) : Strings()),
        agent_url(for_agents.open(server, agent, gateway.core.settings)),
        dashboard_url(for_owners.open(server, owner, gateway.core.settings)),
        metrics_url(for_metrics ? for_metrics->open(server, metrics, gateway.core.settings) : ""),
        bound{for_agents.address.str(), for_owners.address.str(),
              for_metrics ? for_metrics->address.str() : ""},
        control(gateway.core.home, gateway.registry, server,
                {{"agent_url", agent_url},
                 {"dashboard_url", dashboard_url},
                 {"instance", crypto::random_id("")}}),
        for_runs(gateway.core.home, server, agent),
        shared(gateway.core, gateway.tokens, gateway.logins, gateway.rate_limits, gateway.registry,
               server, agent) {
    gateway.core.site = for_owners.site(gateway.core.settings);
  }

  ~Parts() {
    gateway.core.signals.close();
    if (!gateway.dispatcher.stop(kPatienceForSends)) {
      log(Level::warning, "serve.stopped",
          {{"problem",
            "A server has not answered in time. The next start will sort out that action."}});
      std::_Exit(0);
    }
    const auto& features = gateway.registry.features();
    std::for_each(features.rbegin(), features.rend(), [](const auto& feature) { feature->stop(); });
    server.stop();
  }

  Gateway& gateway;
  web::Server server{log_server};
  Runner runner;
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
  const auto& settings = gateway.core.settings;
  const auto certificate = certificate_of(gateway.core.home, settings);
  parts_ = std::make_unique<Parts>(
      gateway, agents_listener(settings, options, certificate),
      Listener("--dashboard", options.dashboard, settings.dashboard, options, certificate),
      metrics_listener(settings, options, certificate));
  gateway.core.agent_url = parts_->agent_url;

  Strings own{gateway.core.agent_url, parts_->dashboard_url, parts_->metrics_url};
  std::erase(own, "");
  gateway.egress.set_own_listeners(own);

  gateway.dispatcher.start();
  for (const auto& feature : gateway.registry.features()) feature->start();
  parts_->server.start();
}

Serving::~Serving() = default;

const std::string& Serving::agent_url() const { return parts_->agent_url; }
const std::string& Serving::dashboard_url() const { return parts_->dashboard_url; }
const std::string& Serving::metrics_url() const { return parts_->metrics_url; }
const ListenOptions& Serving::bound() const { return parts_->bound; }

}  // namespace postern
