// The one way to a service or a model vendor. It adds the secret, judges each address before it
// is dialled, and keeps connections open between requests.
#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "connectors/http/client.hpp"
#include "gateway/core/core.hpp"
#include "gateway/core/credentials/upstreams.hpp"

namespace postern {

class Upstreams {
 public:
  using Resolver = std::function<Strings(const std::string&, net::Deadline, const net::Signal*)>;

  explicit Upstreams(Core& core);

  // Both before any request is made.
  void set_own_listeners(const Strings& urls);
  void set_resolver(Resolver resolver) { resolver_ = std::move(resolver); }

  // The addresses of a host, if all are allowed. Throws `denied`, or `upstream` if it has none.
  Strings locate(const std::string& host, std::uint16_t port, bool may_be_local,
                 net::Deadline deadline, const net::Signal* cancel) const;

  // The seal covers the URL and the header, so a row that was edited gives no secret.
  void seal_secret(Upstream& upstream, std::string_view secret) const;
  // The value of its header, or nothing if it has no secret.
  std::string secret_of(const Upstream& upstream) const;

  // The response still has to be scrubbed. A server may close an idle connection just as it is
  // used, so `max_idle` is short for a request whose outcome matters.
  http::Response send(const Upstream& upstream, http::Request request, Seconds max_idle);
  void close_connections(std::int64_t user_id);

 private:
  struct Idle {
    std::int64_t upstream_id;
    std::int64_t user_id;
    net::Deadline since;
    std::unique_ptr<http::Client> client;
  };
  std::unique_ptr<http::Client> client_for(const Upstream& upstream, Seconds max_idle);

  Core& core_;
  Resolver resolver_;
  std::vector<std::uint16_t> own_ports_;
  std::mutex mutex_;
  std::list<Idle> idle_;  // The latest first.
};

}  // namespace postern
