// A gateway at work: the listeners, the sockets, the mirrors and the dispatcher.
#pragma once

#include <memory>
#include <string>

namespace postern {

class Home;
struct Gateway;
struct Settings;

struct ListenOptions {
  std::string agent, dashboard, metrics;  // HOST:PORT. Empty: as the settings say.
  bool allow_plain_http = false;
  bool any_free_port = false;  // If a port that was not asked for is taken.
};

// The URL that the agents' listener would get from the settings alone. Throws Error where serving
// would, for a bad address or certificate.
std::string planned_agent_url(const Home& home, const Settings& settings);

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
