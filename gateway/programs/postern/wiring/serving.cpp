#include "gateway/programs/postern/wiring/serving.hpp"

#include <cstdlib>
#include <system_error>

#include "gateway/frontends/dashboard/admin/route.hpp"

namespace postern {
namespace {

constexpr Seconds kPatienceForSends{30};

}  // namespace

Serving::Serving(Gateway& gateway, const ListenOptions& options, const Certificate& certificate)
    : gateway_(gateway),
      for_agents_(agents_listener(core_.settings, options, certificate)),
      for_owners_("--dashboard", options.dashboard, core_.settings.dashboard, options, certificate),
      for_metrics_(metrics_listener(core_.settings, options, certificate)),
      runner_(core_, gateway.tokens, gateway.rate_limits, gateway.registry,
              [this](std::function<void()> job) { server_.post(std::move(job)); }),
      agent_(core_, runner_, gateway.models, for_agents_.hosts(core_.settings)),
      owner_({core_, gateway.logins, gateway.approvals, gateway.outbox, gateway.mail,
              gateway.accounts, gateway.services, gateway.automations, gateway.notices,
              gateway.actions, gateway.agent_tokens, gateway.users, gateway.memories,
              gateway.questions, gateway.models, gateway.authorization, gateway.upstreams},
             for_owners_.hosts(core_.settings), admin_route),
      metrics_(core_, gateway.mail.mailboxes,
               for_metrics_ ? for_metrics_->hosts(core_.settings) : Strings()),
      agent_url(for_agents_.open(server_, agents_limits_, core_.settings)),
      dashboard_url(for_owners_.open(server_, owners_limits_, core_.settings)),
      metrics_url(for_metrics_ ? for_metrics_->open(server_, metrics_limits_, core_.settings) : ""),
      bound{for_agents_.address.str(), for_owners_.address.str(),
            for_metrics_ ? for_metrics_->address.str() : "", options.allow_plain_http},
      control_(core_.home, gateway.registry, server_,
               {{"agent_url", agent_url},
                {"dashboard_url", dashboard_url},
                {"instance", crypto::random_id("")}}),
      shared_(core_, gateway.tokens, gateway.logins, gateway.rate_limits, gateway.registry, server_,
              agent_) {}

// Since it delegates, the destructor runs even if one of these starts throws.
Serving::Serving(Gateway& gateway, const ListenOptions& options)
    : Serving(gateway, options, certificate_of(gateway.core.home, gateway.core.settings)) {
  core_.site = for_owners_.site(core_.settings);
  core_.agents_site = for_agents_.agents_site(core_.settings);
  core_.agent_url = agent_url;
  Strings own{agent_url, dashboard_url, metrics_url};
  std::erase(own, "");
  gateway.egress.set_own_listeners(own);
  gateway.dispatcher.start();
  for (const auto& feature : gateway.registry.features()) feature->start();
  server_.start();
}

Serving::~Serving() {
  core_.signals.close();
  if (!gateway_.dispatcher.stop(kPatienceForSends)) {
    log(Level::warning, "serve.stopped",
        {{"problem",
          "A server has not answered in time. The next start will sort out that action."}});
    std::_Exit(0);
  }
  const auto& features = gateway_.registry.features();
  std::for_each(features.rbegin(), features.rend(), [](const auto& feature) { feature->stop(); });
  server_.stop();
}

}  // namespace postern
