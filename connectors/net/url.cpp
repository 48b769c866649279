// Reads the URLs that the owner gives for servers.
#include "connectors/net/url.hpp"

#include <boost/url/parse.hpp>

#include "policy/values/text.hpp"

namespace postern::net {

Result<Url> Url::parse(std::string_view text, std::string_view example) {
  const auto refuse = [example](std::string_view fault) {
    return invalid(cat("The server's URL ", fault, ". Write it like ", example, "."));
  };
  if (contains(text, '@')) return refuse("must not hold a user name or a password");
  const auto parsed = boost::urls::parse_uri(trim(text));
  if (!parsed || parsed->encoded_host().empty()) return refuse("cannot be read");
  if (parsed->has_query() || parsed->has_fragment()) return refuse("must not hold ? or #");

  Url url{.scheme = lower(std::string(parsed->scheme())),
          .host = lower(parsed->host_address()),
          .path = std::string(parsed->encoded_path())};
  if (url.host.ends_with('.')) url.host.pop_back();
  if (url.host.empty() || url.host.starts_with('.') || url.host.size() > 253 ||
      url.host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:") != std::string::npos) {
    return refuse("has a host name that is not valid");
  }
  if (parsed->has_port()) {
    const auto port = parse_integer(std::string(parsed->port())).value_or(0);
    if (port < 1 || port > 65535) return refuse("needs a port from 1 to 65535");
    url.port = static_cast<std::uint16_t>(port);
  }
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

}  // namespace postern::net
