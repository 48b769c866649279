// A TLS client's settings. There is no way to switch verification off.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "policy/values/result.hpp"

namespace postern::net {

using TlsSession = std::unique_ptr<SSL, void (*)(SSL*)>;

// A session on the socket that accepts only a certificate for `host`, issued under `ca_pem` or,
// if that is empty, under the system's authorities.
TlsSession make_tls_session(int socket, const std::string& host, const std::string& ca_pem);

// Why the handshake that has just failed on this thread did. `if_plain` is the remedy for a server
// that does not speak TLS.
Error explain_handshake(const SSL& session, const std::string& peer, const std::string& if_plain);

}  // namespace postern::net
