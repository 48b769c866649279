// The URL is the owner's. The addresses behind its name are from whoever controls that name.
#include "gateway/core/egress/http.hpp"

#include "connectors/net/dial.hpp"
#include "connectors/net/url.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/base/crypto.hpp"

namespace postern {
namespace {

constexpr std::size_t kMostIdle = 32;

std::string sealing_context(const Upstream& upstream) {
  return crypto::sha256({"upstream", cat(upstream.user_id), upstream.kind, upstream.name,
                         upstream.url, upstream.header, upstream.ca_pem});
}

}  // namespace

Upstreams::Upstreams(Core& core) : core_(core), resolver_(net::resolve) {}

void Upstreams::set_own_listeners(const Strings& urls) {
  for (const auto& text : urls) {
    own_ports_.push_back(net::Url::parse(text, "http://localhost:7420").value().port_or_default());
  }
}

Strings Upstreams::locate(const std::string& host, std::uint16_t port, bool may_be_local,
                          net::Deadline deadline, const net::Signal* cancel) const {
  const auto own_listener = [&] {
    return Error(Code::denied, cat(net::peer_name(host, port), " is this gateway itself, which no ",
                                   "service or model may be. Check the URL's host and port."));
  };
  if (const auto proxy = net::Url::parse(core_.settings.public_url, "");
      proxy && proxy->host == host && proxy->port_or_default() == port) {
    throw own_listener();
  }
  auto addresses = resolver_(host, deadline, cancel);
  for (const auto& address : addresses) {
    if (contains(own_ports_, port) && net::is_this_machine(address)) throw own_listener();
    const auto zone = net::zone_of(address);
    if (zone == net::Zone::internet || (zone == net::Zone::local && may_be_local)) continue;
    throw Error(
        Code::denied,
        zone == net::Zone::local
            ? cat(host, " leads to a private address, so Postern does not connect to it. ",
                  "If it is meant to, its owner can add it with --local on the command line.")
            : cat(host, " leads to a link-local or reserved address, to which Postern ",
                  "never connects. Use another address of that server."));
  }
  return addresses;
}

void Upstreams::seal_secret(Upstream& upstream, std::string_view secret) const {
  upstream.sealed_secret =
      secret.empty() ? "" : crypto::seal(core_.keys.credentials, sealing_context(upstream), secret);
}

std::string Upstreams::secret_of(const Upstream& upstream) const {
  if (upstream.sealed_secret.empty()) return "";
  auto secret =
      crypto::unseal(core_.keys.credentials, sealing_context(upstream), upstream.sealed_secret);
  if (!secret) {
    throw Error(Code::denied,
                cat("The ", upstream.kind, ' ', upstream.name, " has no secret that ",
                    "this home's key opens. Its owner must remove it and add it again."));
  }
  return std::move(*secret);
}

std::unique_ptr<http::Client> Upstreams::client_for(const Upstream& upstream, Seconds max_idle) {
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const Idle& idle) {
      return idle.upstream_id == upstream.id;
    });
    if (found != idle_.end()) {
      auto idle = std::move(*found);
      idle_.erase(found);
      if (net::Clock::now() - idle.since < max_idle) return std::move(idle.client);
    }
  }
  return http::Client::to_url(
      upstream.url, upstream.ca_pem,
      [this, local = upstream.local](const std::string& host, std::uint16_t port,
                                     net::Deadline deadline, const net::Signal* cancel) {
        return locate(host, port, local, deadline, cancel);
      });
}

http::Response Upstreams::send(const Upstream& upstream, http::Request request, Seconds max_idle) {
  if (auto secret = secret_of(upstream); !secret.empty()) {
    request.headers.emplace_back(upstream.header, std::move(secret));
  }
  auto client = client_for(upstream, max_idle);
  auto response = client->send(request);
  const std::lock_guard lock(mutex_);
  idle_.push_front({upstream.id, upstream.user_id, net::Clock::now(), std::move(client)});
  if (idle_.size() > kMostIdle) idle_.pop_back();
  return response;
}

void Upstreams::close_connections(std::int64_t user_id) {
  const std::lock_guard lock(mutex_);
  idle_.remove_if([&](const Idle& idle) { return idle.user_id == user_id; });
}

}  // namespace postern
