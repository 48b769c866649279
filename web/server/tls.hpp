// TLS for a listener. Whoever can connect supplies a session's bytes. It does no I/O of its own.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace postern::web {

class Certificate {
 public:
  // Both files are PEM. Throws Error if either cannot be used, or they do not belong together.
  Certificate(const std::string& chain_file, const std::string& key_file);

  // Whether a client would take it for that name or IP address.
  bool names(const std::string& host) const;

 private:
  friend class TlsSession;
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
};

class TlsSession {
 public:
  explicit TlsSession(const Certificate& certificate);

  // Bytes from the socket.
  void receive(std::string_view bytes);
  // Gives how much of `room` it filled: 0 if more must be received, nothing once it has ended.
  std::optional<std::size_t> read(std::span<char> room);
  bool write(std::string_view bytes);
  void finish();
  // Bytes for the socket. Any of the three above may leave some.
  std::string take_output();

 private:
  std::unique_ptr<SSL, void (*)(SSL*)> session_;
  bool spoke_plainly_ = false;
};

}  // namespace postern::web
