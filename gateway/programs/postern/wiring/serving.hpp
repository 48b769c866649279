// A gateway at work: the listeners, the sockets, the mirrors and the dispatcher.
#pragma once

#include <memory>

#include "gateway/base/log.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/frontends/agent/service.hpp"
#include "gateway/frontends/agent/sign_in.hpp"
#include "gateway/frontends/control/anonymous.hpp"
#include "gateway/frontends/control/listeners.hpp"
#include "gateway/frontends/control/shared.hpp"
#include "gateway/frontends/control/socket.hpp"
#include "gateway/frontends/dashboard/service.hpp"
#include "gateway/frontends/metrics/metrics.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {

class Serving {
 public:
  // Throws Error, having started nothing, if it cannot listen.
  Serving(Gateway& gateway, const ListenOptions& options);
  // Lets a send that is under way finish.
  ~Serving();

 private:
  Serving(Gateway& gateway, const ListenOptions& options, const Certificate& certificate);

  Gateway& gateway_;
  Core& core_ = gateway_.core;
  Listener for_agents_, for_owners_;
  std::optional<Listener> for_metrics_;
  web::Server server_{log_server};
  Runner runner_;
  AgentService agent_;
  OwnerService owner_;
  MetricsService metrics_;
  // These stand before them on the network. A sandbox's socket leads straight to `agent_`.
  SignInService sign_in_{core_, gateway_.authorization, agent_};
  AnonymousLimits agents_limits_{core_.settings, "agents", sign_in_};
  AnonymousLimits owners_limits_{core_.settings, "dashboard", owner_};
  AnonymousLimits metrics_limits_{core_.settings, "metrics", metrics_};

 public:
  const std::string agent_url, dashboard_url, metrics_url;  // The last may be empty.
  const ListenOptions bound;  // The addresses, with the ports that they got.

 private:
  ControlSocket control_;
  RunSocket for_runs_{core_.home, server_, agent_};
  SharedSocket shared_;
};

}  // namespace postern
