// What IMAP and SMTP have in common: reaching the server, and telling the owner what went wrong.
#pragma once

#include "connectors/endpoint.hpp"
#include "connectors/net/stream.hpp"

namespace postern::connectors {

// Connects, with TLS unless the endpoint is STARTTLS, and waits for the greeting to begin.
net::Stream reach(Protocol protocol, const Login& login, const net::Signal* cancel);
// The handshake, once the server has agreed to STARTTLS.
void upgrade(net::Stream& stream, const Login& login);

// RFC 4616, in base64.
std::string plain_credentials(const Login& login);
// The login's access token, or nothing if it has a password.
std::string first_token(const Login& login);
// The initial response of SASL XOAUTH2, in base64.
std::string xoauth2_credentials(const Login& login, std::string_view token);
// A server's words, made fit for a message: short, visible, and without password or token.
std::string server_words(std::string_view text, const Login& login, std::string_view token);

// What to do about words that one of the large providers is known to use.
struct Advice {
  bool passes = false;  // The login is not at fault, and a later try may work.
  std::string remedy;
  bool names_option = false;  // Of the command line.
};
std::optional<Advice> advice_on(std::string_view words);

Error wrong_protocol(Protocol protocol, const std::string& peer);
Error no_starttls(Protocol protocol, const std::string& peer);
Error no_xoauth2(const std::string& peer);
Error login_refused(const Login& login, const std::string& peer, const std::string& words);

}  // namespace postern::connectors
