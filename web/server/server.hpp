// The HTTP server: one event loop for all listeners, and worker threads for their services.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "web/http.hpp"

namespace postern::web {

class Certificate;

struct ServerLimits {
  using Duration = std::chrono::milliseconds;
  Duration idle = std::chrono::seconds(75);  // Until a request's first byte.
  Duration head = std::chrono::seconds(10);  // From there to the end of its header.
  // How far a body, read or written, may fall behind a pace of 16 KiB a second.
  Duration stall = std::chrono::seconds(30);
  std::size_t head_bytes = std::size_t{32} << 10;
  // For each listening address. One more displaces the idlest, or waits while all are being served.
  std::size_t connections = 2048;
  std::size_t workers = 256;
};

class Server {
 public:
  // `log` hears of faults, such as a service that threw, on any thread.
  explicit Server(std::function<void(std::string_view)> log, const ServerLimits& limits = {});
  ~Server();

  // Binds at once and gives the port, which is any free one for 0. "localhost" binds both loopback
  // addresses where the host has both. Throws std::system_error. The service must outlive stop().
  // With a certificate, it speaks only TLS.
  std::uint16_t listen(const std::string& host, std::uint16_t port, Service& service,
                       const std::shared_ptr<const Certificate>& certificate = {});
  // The socket's file must not exist, and gets mode 0600.
  void listen_unix(const std::string& path, Service& service);

  // Runs the loop on a thread of its own.
  void start();
  // Runs a job on a worker thread. After stop() the job is dropped.
  void post(std::function<void()> job);
  // Accepts no more, lets running handlers finish and answer, then closes every connection.
  // It waits for the workers, so no worker may call it.
  void stop();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace postern::web
