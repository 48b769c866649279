// Reads the URLs that the owner gives for servers, and those to which a server points.
#include "connectors/net/url.hpp"

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "policy/values/text.hpp"

namespace postern::net {

Result<Url> Url::parse(std::string_view text, std::string_view example) {
  const auto refuse = [example](std::string_view fault) {
    return invalid(cat("The server's URL ", fault, ". Write it like ", example, "."));
  };
  const auto authority_end = text.find('/', text.find("://") + 3);
  if (contains(text.substr(0, authority_end), '@'))
    return refuse("must not hold a user name or a password");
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

std::string Url::origin() const {
  return cat(scheme, "://", contains(host, ':') ? cat('[', host, ']') : host,
             port ? cat(':', *port) : "");
}

std::optional<Followed> follow(std::string_view from, std::string_view reference) {
  const auto base = boost::urls::parse_uri(from);
  const auto next = boost::urls::parse_uri_reference(trim(reference));
  boost::urls::url resolved;
  if (!base || !next || !boost::urls::resolve(*base, *next, resolved)) return std::nullopt;
  auto url = Url::parse(std::string(resolved.encoded_origin()), "");
  if (!url) return std::nullopt;
  const std::string path(resolved.encoded_path());
  return Followed{std::move(url).value(), path.empty() ? "/" : path,
                  std::string(resolved.encoded_query())};
}

std::string percent_decoded(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : "";
}

}  // namespace postern::net
