// A gateway at work: the listeners, the sockets, the mirrors and the dispatcher.
#pragma once

#include <memory>
#include <string>

#include "gateway/frontends/control/listeners.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {

class Serving {
 public:
  // Throws Error, having started nothing, if it cannot listen.
  Serving(Gateway& gateway, const ListenOptions& options);
  // Lets a send that is under way finish.
  ~Serving();

  const std::string& agent_url() const;
  const std::string& dashboard_url() const;
  const std::string& metrics_url() const;  // Empty if there is no such listener.
  // The addresses, with the ports that they got.
  const ListenOptions& bound() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace postern
