// Where a mail server is, and how to log in to it.
#pragma once

#include <chrono>

#include "connectors/bearer.hpp"
#include "connectors/net/dial.hpp"
#include "connectors/quirks.hpp"
#include "policy/values/result.hpp"

namespace postern::connectors {

enum class Protocol { imap, smtp };

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
  bool starttls = false;  // Otherwise TLS from the first byte. There is no plain text.

  // imaps://host[:port] and smtps://… are TLS; imap://… and smtp://… are STARTTLS, required.
  static Result<Endpoint> parse(Protocol protocol, std::string_view url);
};

struct Login {
  Endpoint endpoint;
  std::string user;
  std::string password;
  std::string ca_pem;  // The certificates to trust. Empty: the system's.
  // How long the server may be silent. The answer to a whole mail may take ten times as long.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  Bearer bearer;  // If set, the login is by XOAUTH2, and there is no password.
  MailQuirks quirks;
  net::Locate locate;  // If set, it judges the server's addresses at each connection.
};

}  // namespace postern::connectors
