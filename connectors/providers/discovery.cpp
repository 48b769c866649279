#include "connectors/providers/discovery.hpp"

#include <pugixml.hpp>

#include <tuple>
#include <utility>

#include "connectors/endpoint.hpp"
#include "connectors/net/dial.hpp"
#include "connectors/net/url.hpp"
#include "connectors/providers/dns.hpp"

namespace postern::connectors {
namespace {

constexpr int kMostRedirects = 2;

std::string with_address(std::string text, const Address& address) {
  const auto& whole = address.str();
  const std::pair<std::string_view, std::string> marks[] = {
      {"%EMAILADDRESS%", whole},
      {"%EMAILLOCALPART%", whole.substr(0, whole.rfind('@'))},
      {"%EMAILDOMAIN%", std::string(address.domain())}};
  for (const auto& [mark, value] : marks) {
    if (const auto at = text.find(mark); at != std::string::npos)
      text.replace(at, mark.size(), value);
  }
  return text;
}

// Gives its URL and the login. TLS from the first byte is preferred (RFC 8314 section 3).
std::pair<std::string, std::string> server_in(const pugi::xml_node& provider, Protocol protocol,
                                              const Address& address) {
  const bool imap = protocol == Protocol::imap;
  const std::string_view scheme = imap ? "imap" : "smtp";
  for (const std::string_view security : {"SSL", "STARTTLS"}) {
    for (const auto& server : provider.children(imap ? "incomingServer" : "outgoingServer")) {
      const auto field = [&](const char* name) {
        return with_address(std::string(trim(server.child_value(name))), address);
      };
      if (server.attribute("type").value() != scheme || field("socketType") != security) continue;
      const auto lead = cat(scheme, security == "SSL" ? "s://" : "://");
      const auto found =
          Endpoint::parse(protocol, cat(lead, field("hostname"), ':', field("port")));
      if (found) return {lead + net::peer_name(found->host, found->port), field("username")};
    }
  }
  return {};
}

// With the host that gave it. Plain HTTP is never asked.
std::optional<Found> fetch_autoconfig(const std::string& first, const Address& address,
                                      const http::Locate& locate) {
  auto place = net::follow(first, first);
  for (int hop = 0; hop <= kMostRedirects && place && place->url.scheme == "https"; ++hop) {
    const auto origin = "https://" + net::peer_name(place->url.host, place->url.port_or_default());
    const auto target = cat(place->path, place->query.empty() ? "" : "?", place->query);
    const auto response = http::Client::to_url(origin, "", locate)
                              ->send({.method = "GET",
                                      .target = target,
                                      .timeout = Seconds(5),
                                      .max_response = std::size_t{256} << 10});
    if (response.status == 200) {
      auto found = read_autoconfig(response.body, address);
      if (found) found->source = cat("the autoconfig file at ", place->url.host);
      return found;
    }
    if (response.status / 100 != 3) break;
    place = net::follow(origin + target, http::header_value(response.headers, "Location"));
  }
  return std::nullopt;
}

std::optional<Found> by_exchanger(const Discovery& discovery, const std::string& domain) {
  const auto exchangers = dns::look_up(domain, dns::Type::mx, discovery.nameserver);
  if (exchangers.empty()) return std::nullopt;
  for (const auto& provider : discovery.providers) {
    for (const auto& own : provider.mail_exchangers) {
      if (cat('.', exchangers.front().host).ends_with(cat('.', own))) {
        return Found{cat("the MX records of ", domain), &provider};
      }
    }
  }
  return std::nullopt;
}

std::optional<Found> by_autoconfig(const Discovery& discovery, const Address& address) {
  for (const auto& pattern : discovery.autoconfig) {
    try {
      const auto url = filled(pattern, "{domain}", address.domain());
      if (auto found = fetch_autoconfig(url, address, discovery.locate)) return found;
    } catch (const Error&) {
      // Most domains have no such server.
    }
  }
  return std::nullopt;
}

std::optional<Found> by_services(const Discovery& discovery, const std::string& domain) {
  using Service = std::pair<std::string_view, std::string_view>;  // Its name, and its scheme.
  const auto first_of = [&](std::initializer_list<Service> services) {
    for (const auto& [name, scheme] : services) {
      const auto targets =
          dns::look_up(cat('_', name, "._tcp.", domain), dns::Type::srv, discovery.nameserver);
      if (targets.empty() || targets.front().port == 0) continue;
      return cat(scheme, "://", targets.front().host, ':', targets.front().port);
    }
    return std::string();
  };
  Found found{cat("the SRV records of ", domain)};
  found.imap = first_of({{"imaps", "imaps"}, {"imap", "imap"}});
  if (found.imap.empty()) return std::nullopt;
  found.smtp = first_of({{"submissions", "smtps"}, {"submission", "smtp"}});
  if (found.smtp.empty()) return std::nullopt;
  found.caldav = first_of({{"caldavs", "https"}});
  return found;
}

}  // namespace

std::optional<Found> read_autoconfig(std::string_view xml, const Address& address) {
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size())) return std::nullopt;
  const auto provider = document.child("clientConfig").child("emailProvider");
  Found found;
  std::tie(found.imap, found.login) = server_in(provider, Protocol::imap, address);
  found.smtp = server_in(provider, Protocol::smtp, address).first;
  const bool visible = std::ranges::all_of(found.login, [](char c) { return c > ' ' && c <= '~'; });
  if (!visible || found.login == address.str()) found.login.clear();
  if (found.imap.empty() || found.smtp.empty()) return std::nullopt;
  return found;
}

std::optional<Found> Discovery::find(const Address& address) const {
  const auto domain = lower(address.domain());
  for (const auto& provider : providers) {
    if (contains(provider.domains, domain)) return Found{.provider = &provider};
  }
  auto found = by_exchanger(*this, domain);
  if (found) return found;
  found = by_autoconfig(*this, address);
  if (!found) found = by_services(*this, domain);
  if (!found) return found;
  // A filter in front of a provider hides it from the MX records.
  found->provider = provider_serving(providers, found->smtp);
  if (found->provider != nullptr) return Found{found->source, found->provider};
  return found;
}

}  // namespace postern::connectors
