// Reads a mail server's URL.
#include "connectors/endpoint.hpp"

#include "connectors/net/url.hpp"

namespace postern::connectors {

Result<Endpoint> Endpoint::parse(Protocol protocol, std::string_view url) {
  const bool imap = protocol == Protocol::imap;
  const std::string name = imap ? "imap" : "smtp";
  const auto example = cat(name, "s://mail.example.com for TLS, or ", name,
                           "://mail.example.com for STARTTLS, with :PORT if needed");
  const auto parsed = net::Url::parse(url, example);
  if (!parsed) return parsed.error();
  const bool starttls = parsed->scheme == name;
  if (!starttls && parsed->scheme != name + "s") {
    return invalid(cat("The server's URL has the scheme ", in_quotes(parsed->scheme),
                       ". Write it like ", example, "."));
  }
  if (!parsed->path.empty()) {
    return invalid(cat("The server's URL must not have a path. Write it like ", example, "."));
  }
  const std::uint16_t tls_port = imap ? 993 : 465;
  const std::uint16_t starttls_port = imap ? 143 : 587;
  return Endpoint{.host = parsed->host,
                  .port = parsed->port.value_or(starttls ? starttls_port : tls_port),
                  .starttls = starttls};
}

}  // namespace postern::connectors
