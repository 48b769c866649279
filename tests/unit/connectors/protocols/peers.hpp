// Servers on loopback for what the lab's cannot be made to do, and helpers for the tests.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "connectors/mailbox.hpp"
#include "connectors/net/stream.hpp"
#include "tests/support/lab.hpp"

namespace postern::test {

// The server's end of a connection. When the client has gone, reading ends the script.
class Peer {
 public:
  explicit Peer(net::Descriptor socket) : socket_(std::move(socket)) {}
  void start_tls();  // With the lab's certificate.
  void send(std::string_view bytes);
  std::string read_until(std::string_view end);
  std::string read_line() { return read_until("\r\n"); }
  // What has come, after a millisecond at most.
  std::string read_some();
  void hang();

 private:
  void fill();
  net::Descriptor socket_;
  net::TlsSession tls_{nullptr, nullptr};
  std::string input_;
};

// Runs the script for each connection, one after the other. It must outlive its clients.
class Server {
 public:
  using Script = std::function<void(Peer&)>;
  explicit Server(Script script, const std::string& unix_path = {});
  ~Server();

  std::uint16_t port() const { return port_; }
  int connections() const { return connections_; }
  connectors::Login login(bool starttls = false) const;

 private:
  net::Descriptor listener_;
  std::uint16_t port_ = 0;
  std::atomic<int> connections_ = 0;
  std::thread thread_;
};

// Stands between a client and the lab's Dovecot, to see and to break what passes.
class Relay {
 public:
  Relay();
  connectors::Login login(const std::string& user) const;
  // What the client has sent since the last call.
  std::string take_log();
  // Once: passes the client's next write that holds this text on, and hangs up on the answer.
  void cut_after(std::string text);
  // Once: hangs up when this much more has come from the server.
  void cut_after_bytes(std::size_t count);

 private:
  void serve(Peer& client);
  std::mutex mutex_;
  std::string log_;
  std::string cut_text_;
  std::size_t bytes_left_ = SIZE_MAX;
  Server server_;
};

testing::AssertionResult holds(const std::string& text, std::string_view part);
// Whether the call throws an Error with this code and these words.
testing::AssertionResult fails(const std::function<void()>& call, Code code, std::string_view part);

std::string mail(std::string_view subject, std::string_view body = "Hello.\r\n");

// Holds a folder's keys and flags, as the mirror does.
struct Follower {
  connectors::Mailbox& mailbox;
  std::string folder = "INBOX";
  connectors::FolderState state;
  std::map<std::string, connectors::Flags> held;

  connectors::Listing sync(std::optional<Time> since = std::nullopt);
  connectors::Location at(const std::string& key) const { return {folder, state.validity, key}; }
  std::map<std::string, connectors::Fetched> fetch(
      const connectors::FetchLimits& limits = {}) const;
};

}  // namespace postern::test
