// Servers on loopback for what the lab's cannot be made to do, and helpers for the tests.
#include "tests/unit/connectors/protocols/peers.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "connectors/net/dial.hpp"

namespace postern::test {
namespace {

struct Gone {};

void require(bool done) {
  if (!done) throw std::runtime_error("Cannot set up a server for the test.");
}

}  // namespace

void Peer::start_tls() {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_server_method()),
                                                             SSL_CTX_free);
  const auto stem = Lab::shared().path() + "/tls/server";
  require(SSL_CTX_use_certificate_chain_file(context.get(), (stem + ".pem").c_str()) == 1 &&
          SSL_CTX_use_PrivateKey_file(context.get(), (stem + ".key").c_str(), SSL_FILETYPE_PEM) ==
              1);
  tls_ = {SSL_new(context.get()), SSL_free};
  SSL_set_fd(tls_.get(), socket_.get());
  if (SSL_accept(tls_.get()) != 1) throw Gone();
}

void Peer::send(std::string_view bytes) {
  const auto size = static_cast<int>(bytes.size());
  const auto sent = tls_ ? SSL_write(tls_.get(), bytes.data(), size)
                         : ::send(socket_.get(), bytes.data(), size, 0);
  if (sent != size) throw Gone();
}

void Peer::fill() {
  std::string chunk(16384, '\0');
  const auto count = tls_ ? SSL_read(tls_.get(), chunk.data(), static_cast<int>(chunk.size()))
                          : recv(socket_.get(), chunk.data(), chunk.size(), 0);
  if (count <= 0) throw Gone();
  input_.append(chunk, 0, count);
}

std::string Peer::read_until(std::string_view end) {
  while (input_.find(end) == std::string::npos) fill();
  auto text = input_.substr(0, input_.find(end));
  input_.erase(0, text.size() + end.size());
  return text;
}

std::string Peer::read_some() {
  pollfd watched{socket_.get(), POLLIN, 0};
  if (poll(&watched, 1, 1) > 0) fill();
  return std::exchange(input_, {});
}

void Peer::hang() {
  for (;;) fill();
}

Server::Server(Script script, const std::string& unix_path)
    : listener_(socket(unix_path.empty() ? AF_INET : AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  if (unix_path.empty()) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    require(bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
    getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    port_ = ntohs(address.sin_port);
    const int on = 1;
    setsockopt(listener_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  } else {
    sockaddr_un address{.sun_family = AF_UNIX};
    unix_path.copy(address.sun_path, sizeof address.sun_path - 1);
    require(bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
  }
  require(listen(listener_.get(), 8) == 0);
  thread_ = std::thread([this, script = std::move(script)] {
    // For this thread alone: a SIGPIPE in the client must still end the test.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    while (net::Descriptor socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      ++connections_;
      Peer peer(std::move(socket));
      try {
        script(peer);
      } catch (const Gone&) {
      } catch (const net::Broken&) {
      }
    }
  });
}

Server::~Server() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

connectors::Login Server::login(bool starttls) const {
  auto login = Lab::shared().login("imap", "me@example.com");
  login.endpoint = {"127.0.0.1", port_, starttls};
  return login;
}

Relay::Relay() : server_([this](Peer& client) { serve(client); }) {}

connectors::Login Relay::login(const std::string& user) const {
  auto login = server_.login();
  login.user = user;
  return login;
}

std::string Relay::take_log() {
  const std::lock_guard lock(mutex_);
  return std::exchange(log_, {});
}

void Relay::cut_after(std::string text) {
  const std::lock_guard lock(mutex_);
  cut_text_ = std::move(text);
}

void Relay::cut_after_bytes(std::size_t count) {
  const std::lock_guard lock(mutex_);
  bytes_left_ = count;
}

void Relay::serve(Peer& client) {
  const auto login = Lab::shared().login("imap", "");
  const auto& [host, port, starttls] = login.endpoint;
  net::Stream dovecot(net::dial(host, port, net::after(login.timeout), nullptr), "Dovecot",
                      login.timeout, nullptr);
  dovecot.start_tls(host, login.ca_pem, "");
  client.start_tls();
  for (;;) {
    const auto request = client.read_some();
    const std::lock_guard lock(mutex_);
    log_ += request;
    dovecot.write(request);
    if (!cut_text_.empty() && request.find(cut_text_) != std::string::npos) {
      cut_text_.clear();
      bytes_left_ = 0;
    }
    while (!dovecot.is_quiet()) {
      if (dovecot.input().empty()) return;
      if (dovecot.input().size() > bytes_left_) {
        bytes_left_ = SIZE_MAX;
        return;
      }
      bytes_left_ -= dovecot.input().size();
      client.send(dovecot.input());
      dovecot.consume(dovecot.input().size());
    }
  }
}

testing::AssertionResult holds(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess() << text;
  return testing::AssertionFailure() << "no '" << part << "' in: " << text.substr(0, 2000);
}

testing::AssertionResult fails(const std::function<void()>& call, Code code,
                               std::string_view part) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() != code) return testing::AssertionFailure() << "other code: " << error.what();
    return holds(error.message(), part);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

std::string mail(std::string_view subject, std::string_view body) {
  return cat("From: ada@example.org\r\nSubject: ", subject, "\r\n\r\n", body);
}

connectors::Listing Follower::sync(std::optional<Time> since) {
  auto listing = mailbox.list(folder, state, since);
  EXPECT_TRUE(listing.complete || listing.validity == state.validity);
  if (listing.complete) held.clear();
  if (listing.is_gone)
    std::erase_if(held, [&](const auto& one) { return listing.is_gone(one.first); });
  for (const auto& entry : listing.entries) held[entry.key] = entry.flags;
  state = {listing.validity, listing.cursor, held.size()};
  return listing;
}

std::map<std::string, connectors::Fetched> Follower::fetch(
    const connectors::FetchLimits& limits) const {
  Strings keys;
  for (const auto& entry : held) keys.push_back(entry.first);
  std::map<std::string, connectors::Fetched> all;
  mailbox.fetch(folder, state.validity, keys, limits, [&all](connectors::Fetched message) {
    EXPECT_FALSE(all.contains(message.key)) << "came twice: " << message.key;
    const auto key = message.key;
    all[key] = std::move(message);
  });
  return all;
}

}  // namespace postern::test
