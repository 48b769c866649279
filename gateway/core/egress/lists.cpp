// The exit to a mailing list's server. A stranger chose its URL.
#include "connectors/net/zone.hpp"
#include "gateway/base/log.hpp"
#include "gateway/core/egress/egress.hpp"

namespace postern {

std::optional<int> Egress::unsubscribe(const ApprovedStep& step, const net::Followed& link) const {
  const auto vet = [this](const std::string& host, std::uint16_t port, net::Deadline deadline,
                          const net::Signal* cancel) {
    const bool allowed = contains(core_.settings.private_list_hosts, host);
    auto addresses = locate(host, port, allowed, deadline, cancel);
    if (allowed || std::ranges::none_of(addresses, net::is_this_machine)) return addresses;
    throw Error(Code::denied, cat(host, " is this machine."));
  };
  if (link.url.scheme != "https") throw Error(Code::denied, "A one-click request needs HTTPS.");
  bool asking = false;
  const http::Request request{.method = "POST",
                              .target = cat(link.path, link.query.empty() ? "" : "?", link.query),
                              .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                              .body = "List-Unsubscribe=One-Click",
                              .timeout = core_.settings.http_time,
                              .max_response = std::size_t{1} << 20,
                              .before_writing = [&] {
                                asking = true;
                                step.commit();
                                asking = false;
                              }};
  try {
    return http::Client::to_url(link.url.origin(), "", vet)->send(request).status;
  } catch (const Error& error) {
    if (asking) throw;
    log(Level::warning, "unsubscribe.failed",
        {{"id", step.action().id}, {"problem", error.what()}});
    return std::nullopt;
  }
}

}  // namespace postern
