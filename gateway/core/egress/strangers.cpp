// The exits to URLs that a stranger chose: a mailing list's, and that of a client's document.
#include "connectors/net/zone.hpp"
#include "gateway/base/log.hpp"
#include "gateway/core/egress/egress.hpp"

namespace postern {

std::unique_ptr<http::Client> Egress::stranger_at(const net::Url& url,
                                                  const Strings& private_hosts) const {
  if (url.scheme != "https")
    throw Error(Code::denied, "A request to a stranger's URL needs HTTPS.");
  const auto vet = [this, allowed = contains(private_hosts, url.host)](
                       const std::string& host, std::uint16_t port, net::Deadline deadline,
                       const net::Signal* cancel) {
    auto addresses = locate(host, port, allowed, deadline, cancel);
    if (allowed || std::ranges::none_of(addresses, net::is_this_machine)) return addresses;
    throw Error(Code::denied, cat(host, " is this machine."));
  };
  return http::Client::to_url(url.origin(), "", vet);
}

http::Response Egress::client_document(const Actor& /*owner*/, const net::Followed& link) const {
  return stranger_at(link.url, core_.settings.private_hosts)
      ->send({.method = "GET",
              .target = link.target(),
              .headers = {{"Accept", "application/json"}, {"User-Agent", "postern"}},
              .timeout = Seconds(10),
              .max_response = std::size_t{32} << 10});
}

std::optional<int> Egress::unsubscribe(const ApprovedStep& step, const net::Followed& link) const {
  const auto server = stranger_at(link.url, core_.settings.private_list_hosts);
  bool asking = false;
  const http::Request request{.method = "POST",
                              .target = link.target(),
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
    return server->send(request).status;
  } catch (const Error& error) {
    if (asking) throw;
    log(Level::warning, "unsubscribe.failed",
        {{"id", step.action().id}, {"problem", error.what()}});
    return std::nullopt;
  }
}

}  // namespace postern
