// The exits to services and model vendors, whose connections stay open between requests.
// The URL is the owner's. The addresses behind its name are from whoever controls that name.
#include "connectors/net/url.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/core/egress/egress.hpp"

namespace postern {
namespace {

constexpr std::size_t kMostIdle = 32;

}  // namespace

void Egress::set_own_listeners(const Strings& urls) {
  for (const auto& text : urls) {
    own_ports_.push_back(net::Url::parse(text, "http://localhost:7420").value().port_or_default());
  }
}

Strings Egress::locate(const std::string& host, std::uint16_t port, bool may_be_local,
                       net::Deadline deadline, const net::Signal* cancel) const {
  const auto own_listener = [&] {
    return Error(Code::denied, cat(net::peer_name(host, port), " is this gateway itself, which no ",
                                   "service or model may be. Check the URL's host and port."));
  };
  for (const auto* url : {&core_.settings.public_url, &core_.settings.agents_url}) {
    const auto proxy = net::Url::parse(*url, "");
    if (proxy && proxy->host == host && proxy->port_or_default() == port) throw own_listener();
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

std::unique_ptr<http::Client> Egress::client_for(const Upstream& upstream, Seconds max_idle) {
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(
        idle_, [&](const Idle& idle) { return idle.upstream_id == upstream.id; });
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

http::Response Egress::send(const Upstream& upstream, http::Request request, Seconds max_idle) {
  if (auto secret = secrets_.secret_of(upstream); !secret.empty()) {
    request.headers.emplace_back(upstream.header, std::move(secret));
  }
  auto client = client_for(upstream, max_idle);
  auto response = client->send(request);
  const std::lock_guard lock(mutex_);
  idle_.push_front({upstream.id, upstream.user_id, net::Clock::now(), std::move(client)});
  if (idle_.size() > kMostIdle) idle_.pop_back();
  return response;
}

http::Response Egress::call_service(const ApprovedStep& /*step*/, const Upstream& service,
                                    http::Request request, Seconds max_idle) {
  return send(service, std::move(request), max_idle);
}

http::Response Egress::call_model(const Upstream& vendor, http::Request request, Seconds max_idle) {
  if (vendor.kind != Upstream::kModel) throw std::logic_error("a service needs an approved step");
  return send(vendor, std::move(request), max_idle);
}

void Egress::close_connections(std::int64_t user_id) {
  const std::lock_guard lock(mutex_);
  idle_.remove_if([&](const Idle& idle) { return idle.user_id == user_id; });
}

}  // namespace postern
