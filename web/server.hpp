// The HTTP server: one event loop for all listeners, and worker threads for their services.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "web/http.hpp"

namespace postern::web {

class Server {
 public:
  // `log` hears of faults, such as a service that threw.
  explicit Server(std::function<void(std::string_view)> log);
  ~Server();

  // Binds at once and gives the port, which is any free one for 0. "localhost" binds both loopback
  // addresses where the host has both. Throws std::system_error. The service must outlive stop().
  std::uint16_t listen(const std::string& host, std::uint16_t port, Service& service);
  // The socket's file must not exist, and gets mode 0600.
  void listen_unix(const std::string& path, Service& service);

  // Runs the loop on a thread of its own.
  void start();
  // Runs a job on a worker thread. After stop() the job is dropped.
  void post(std::function<void()> job);
  // Accepts no more, lets running handlers finish and answer, then closes every connection.
  void stop();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace postern::web
