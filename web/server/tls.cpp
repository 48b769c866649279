#include "web/server/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <new>
#include <system_error>
#include <utility>

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kUseTls =
    "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
    "This listener speaks TLS. Begin the address with https://.\n";

// Why OpenSSL could not load a file: the system's reason, or else `otherwise`.
Error unusable(std::string_view what, const std::string& file, std::string_view otherwise) {
  const auto first = ERR_peek_error();
  ERR_clear_error();
  std::string why(otherwise);
  if (ERR_SYSTEM_ERROR(first)) {
    why = cat(std::generic_category().message(ERR_GET_REASON(first)), ". Check the path");
  } else if (ERR_GET_REASON(first) == SSL_R_EE_KEY_TOO_SMALL) {
    why = "its key is too short to be safe. Make a new one";
  }
  return invalid(cat("Cannot use the TLS ", what, ' ', file, ": ", why, '.'));
}

}  // namespace

Certificate::Certificate(const std::string& chain_file, const std::string& key_file)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  auto* const context = context_.get();
  if (context == nullptr) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  // OpenSSL would otherwise ask the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  ERR_clear_error();
  if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1) {
    throw unusable("key", key_file, "it must hold a private key in PEM form, with no passphrase");
  }
  if (SSL_CTX_use_certificate_chain_file(context, chain_file.c_str()) != 1) {
    throw unusable("certificate", chain_file,
                   "it must hold certificates in PEM form, the server's own first");
  }
  if (SSL_CTX_check_private_key(context) != 1) {
    ERR_clear_error();
    throw invalid(cat("The TLS key ", key_file, " does not belong to the certificate ", chain_file,
                      ". Name the two files that were made together."));
  }
}

bool Certificate::names(const std::string& host) const {
  auto* const own = SSL_CTX_get0_certificate(context_.get());
  return X509_check_ip_asc(own, host.c_str(), 0) == 1 ||
         X509_check_host(own, host.data(), host.size(), 0, nullptr) == 1;
}

TlsSession::TlsSession(const Certificate& certificate)
    : session_(SSL_new(certificate.context_.get()), SSL_free) {
  if (!session_) throw std::bad_alloc();
  SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (SSL_get_rbio(session_.get()) == nullptr || SSL_get_wbio(session_.get()) == nullptr) {
    throw std::bad_alloc();
  }
  SSL_set_accept_state(session_.get());
}

void TlsSession::receive(std::string_view bytes) {
  const int size = static_cast<int>(bytes.size());
  if (BIO_write(SSL_get_rbio(session_.get()), bytes.data(), size) != size) throw std::bad_alloc();
}

std::optional<std::size_t> TlsSession::read(std::span<char> room) {
  std::size_t count = 0;
  ERR_clear_error();
  if (SSL_read_ex(session_.get(), room.data(), room.size(), &count) == 1) return count;
  if (SSL_get_error(session_.get(), 0) == SSL_ERROR_WANT_READ) return 0;
  spoke_plainly_ = ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST;
  return std::nullopt;
}

bool TlsSession::write(std::string_view bytes) {
  std::size_t count = 0;
  return bytes.empty() || SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count) == 1;
}

void TlsSession::finish() { SSL_shutdown(session_.get()); }

std::string TlsSession::take_output() {
  if (std::exchange(spoke_plainly_, false)) return std::string(kUseTls);
  auto* const output = SSL_get_wbio(session_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  if (!bytes.empty()) BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

}  // namespace postern::web
