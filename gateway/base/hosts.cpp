#include "gateway/base/hosts.hpp"

#include <arpa/inet.h>

#include <array>

#include "connectors/net/url.hpp"

namespace postern {
namespace {

// The host and, with its colon, the port.
std::pair<std::string, std::string_view> split_port(std::string_view text) {
  if (const auto close = text.find(']'); text.starts_with('[') && close != std::string_view::npos) {
    return {lower(text.substr(1, close - 1)), text.substr(close + 1)};
  }
  const auto colon = std::min(text.find(':'), text.size());
  return {lower(text.substr(0, colon)), text.substr(colon)};
}

bool is_ip_address(const std::string& host) {
  if (contains(host, '\0')) return false;  // inet_pton would stop reading there.
  std::array<char, 16> bytes{};
  return inet_pton(AF_INET, host.c_str(), bytes.data()) == 1 ||
         inet_pton(AF_INET6, host.c_str(), bytes.data()) == 1;
}

bool is_listed(const std::string& host, const Strings& names) {
  return std::ranges::any_of(names, [&](const auto& name) { return iequals(name, host); });
}

std::string origin_of(std::string_view scheme, const ListenAddress& address) {
  auto origin = cat(scheme, "://", address.str());
  if (address.port == (scheme == "https" ? 443 : 80)) origin.resize(origin.rfind(':'));
  return origin;
}

}  // namespace

Result<ListenAddress> ListenAddress::parse(std::string_view text) {
  auto [host, rest] = split_port(trim(text));
  const auto port = rest.starts_with(':') ? parse_integer(rest.substr(1)).value_or(-1) : -1;
  if (host.empty() || port < 0 || port > 65535) {
    return invalid(cat(in_quotes(text), " is not an address to listen on. Write HOST:PORT, such ",
                       "as 127.0.0.1:7420; port 0 takes any free one."));
  }
  return ListenAddress{std::move(host), static_cast<std::uint16_t>(port)};
}

bool ListenAddress::is_loopback() const {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_ip_address(host));
}

std::string ListenAddress::str() const {
  return host.find(':') == std::string::npos ? cat(host, ':', port) : cat('[', host, "]:", port);
}

Site Site::of(std::string_view public_url, const ListenAddress& listener, bool tls,
              const Strings& names, std::string_view setting) {
  const std::string_view scheme = tls ? "https" : "http";
  const bool everywhere = listener.host == "0.0.0.0" || listener.host == "::";
  Site site{.url = origin_of(scheme, {everywhere ? "localhost" : listener.host, listener.port})};
  site.origins = {site.url, origin_of(scheme, {"localhost", listener.port})};
  for (const auto& name : names) {
    site.origins.push_back(origin_of(scheme, {lower(name), listener.port}));
  }
  if (public_url.empty()) return site;

  const auto url = net::Url::parse(public_url, "");
  if (!url || (url->scheme != "https" && url->scheme != "http") || !url->path.empty()) {
    throw invalid(cat(setting, " in the settings is not an address for a listener. Write it like ",
                      "\"https://postern.example.org\", with no path."));
  }
  site.url = origin_of(url->scheme, {url->host, url->port_or_default()});
  site.public_host = url->host;
  site.origins.push_back(site.url);
  return site;
}

std::string host_of(std::string_view text) {
  const auto scheme = text.find("://");
  return split_port(scheme == std::string_view::npos ? text : text.substr(scheme + 3)).first;
}

bool is_own_host(std::string_view header, const Strings& names) {
  const auto host = split_port(header).first;
  return host == "localhost" || is_ip_address(host) || is_listed(host, names);
}

bool is_local_origin(std::string_view origin, const Strings& names) {
  const auto start = origin.find("://");
  if (start == std::string_view::npos) return false;
  const ListenAddress address{split_port(origin.substr(start + 3)).first};
  return address.is_loopback() || is_listed(address.host, names);
}

}  // namespace postern
