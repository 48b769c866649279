// Decides which servers to trust. Their certificates come from the network.
#include "connectors/net/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>

#include "connectors/net/dial.hpp"
#include "policy/values/text.hpp"

namespace postern::net {
namespace {

using Context = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

void require(bool done) {
  if (!done) throw Error(Code::upstream, "Cannot set up TLS. Check the installation of OpenSSL.");
}

void trust(SSL_CTX& context, const std::string& pem) {
  const std::unique_ptr<BIO, int (*)(BIO*)> text(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  X509_STORE* store = SSL_CTX_get_cert_store(&context);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  int added = 0;
  while (X509* certificate = PEM_read_bio_X509(text.get(), nullptr, no_passphrase, nullptr)) {
    added += X509_STORE_add_cert(store, certificate);
    X509_free(certificate);
  }
  ERR_clear_error();
  if (added == 0) {
    throw invalid("The CA file holds no certificate.")
        .with_hint(" Give --ca-file a PEM file, which has a line -----BEGIN CERTIFICATE-----.")
        .at("ca_pem");
  }
  // The owner may name the server's own certificate rather than its root.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
}

// OpenSSL looks where the system that built it keeps its authorities. The copy in Postern's archive
// runs on other systems too.
void trust_system(SSL_CTX& context) {
  require(SSL_CTX_set_default_verify_paths(&context) == 1);
  const bool named = std::getenv(X509_get_default_cert_file_env()) != nullptr ||
                     std::getenv(X509_get_default_cert_dir_env()) != nullptr;
  if (named || ::access(X509_get_default_cert_dir(), F_OK) == 0) return;
  for (const char* file : {"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
                           "/etc/ssl/certs/ca-certificates.crt",                 // Arch
                           "/etc/ssl/ca-bundle.pem"}) {                          // openSUSE
    if (SSL_CTX_load_verify_file(&context, file) == 1) break;
  }
  ERR_clear_error();
}

Context make_context(const std::string& ca_pem) {
  Context context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  require(context && SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) == 1);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  if (ca_pem.empty()) {
    trust_system(*context);
  } else {
    trust(*context, ca_pem);
  }
  return context;
}

// One for each set of authorities, made on first use: the system's take megabytes. Never freed,
// since a thread may still connect while the process ends.
SSL_CTX* context_for(const std::string& ca_pem) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<std::string, Context>;
  const std::lock_guard lock(mutex);
  auto found = contexts.find(ca_pem);
  if (found == contexts.end()) found = contexts.emplace(ca_pem, make_context(ca_pem)).first;
  return found->second.get();
}

// OpenSSL's own socket BIO calls write(), which raises SIGPIPE. Its data here is the descriptor.
int socket_of(BIO* bio) { return *static_cast<int*>(BIO_get_data(bio)); }

int transferred(BIO* bio, ssize_t count, int direction) {
  BIO_clear_retry_flags(bio);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
    BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
  }
  return static_cast<int>(count);
}

BIO_METHOD* make_socket_method() {
  BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "quiet socket");
  require(method != nullptr);
  BIO_meth_set_write(method, [](BIO* bio, const char* bytes, int size) {
    const auto count = send(socket_of(bio), bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
    return transferred(bio, count, BIO_FLAGS_WRITE);
  });
  BIO_meth_set_read(method, [](BIO* bio, char* bytes, int size) {
    return transferred(bio, recv(socket_of(bio), bytes, size, MSG_DONTWAIT), BIO_FLAGS_READ);
  });
  BIO_meth_set_ctrl(
      method, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
  BIO_meth_set_destroy(method, [](BIO* bio) {
    delete static_cast<int*>(BIO_get_data(bio));
    return 1;
  });
  return method;
}

Error certificate_error(std::string_view peer, long verdict) {
  const auto error = [&](auto... why) {
    return Error(Code::upstream, cat("The certificate of ", peer, " ", why...));
  };
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return error(
          "is for another host name. Use the name that the provider gives for this server.");
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return error(
          "has expired. Check this machine's clock; if it is right, the server's operator must "
          "renew the certificate.");
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return error("is not valid yet. Check this machine's clock.");
    default:
      return error("is not trusted (", X509_verify_cert_error_string(verdict), ").")
          .with_hint(
              " If the server has a private authority or signs for itself, give that certificate "
              "with --ca-file.")
          .at("ca_pem");
  }
}

}  // namespace

TlsSession make_tls_session(int socket, const std::string& host, const std::string& ca_pem) {
  TlsSession session(SSL_new(context_for(ca_pem)), SSL_free);
  require(session != nullptr && !host.empty());
  X509_VERIFY_PARAM* checks = SSL_get0_param(session.get());
  if (is_ip_address(host)) {
    require(X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) == 1);
  } else {
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    require(X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) == 1);
    require(SSL_set_tlsext_host_name(session.get(), host.c_str()) == 1);
  }
  static const BIO_METHOD* const method = make_socket_method();
  BIO* bio = BIO_new(method);
  require(bio != nullptr);
  BIO_set_data(bio, new int(socket));
  BIO_set_init(bio, 1);
  SSL_set_bio(session.get(), bio, bio);
  SSL_set_read_ahead(session.get(), 1);
  return session;
}

Error explain_handshake(const SSL& session, const std::string& peer, const std::string& if_plain) {
  const auto error = ERR_peek_error();
  ERR_clear_error();
  if (const long verdict = SSL_get_verify_result(&session); verdict != X509_V_OK) {
    return certificate_error(peer, verdict);
  }
  const int reason = ERR_GET_REASON(error);
  if (reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_PACKET_LENGTH_TOO_LONG) {
    return {Code::upstream,
            cat(peer, " answered in plain text where TLS was expected. ", if_plain)};
  }
  const char* words = ERR_reason_error_string(error);
  return {Code::upstream, cat("The TLS handshake with ", peer, " failed (",
                              words != nullptr ? words : "the server closed the connection",
                              "). Check the port, and that the server has TLS 1.2 or later.")};
}

}  // namespace postern::net
