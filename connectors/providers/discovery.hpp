// Finding an address's servers. Only its domain is told to anyone. What is found came from
// strangers, so the owner must see it before a password goes there.
#pragma once

#include "connectors/http/client.hpp"
#include "connectors/providers/provider.hpp"
#include "policy/values/address.hpp"

namespace postern::connectors {

struct Found {
  std::string source;                  // In words. Empty for a provider's own domain.
  const Provider* provider = nullptr;  // Then the servers are its own.
  std::string imap, smtp, caldav;
  std::string login;  // Empty: the address.
};

struct Discovery {
  const Providers& providers;
  Strings autoconfig;  // https URLs, in which {domain} stands for the domain.
  std::string nameserver;
  http::Locate locate;

  // By the table, the MX records, autoconfig, then SRV records (RFC 6186). It blocks.
  std::optional<Found> find(const Address& address) const;
};

// The first IMAP and SMTP servers with TLS in an autoconfig file, if it has both.
std::optional<Found> read_autoconfig(std::string_view xml, const Address& address);

}  // namespace postern::connectors
