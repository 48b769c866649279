// One client's connection, as the server's loop sees it. All of it runs on the loop's thread.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "web/server/calls.hpp"
#include "web/server/server.hpp"
#include "web/server/sockets.hpp"
#include "web/server/workers.hpp"

namespace boost::asio {
class io_context;
}

namespace postern::web {

struct Door;

class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Connection() = default;

  virtual void close() = 0;
  virtual void close_if_late(Clock::time_point now) = 0;
  // Closes it, unless it has an answer that may still be written.
  virtual void wind_up() = 0;
  // A handler that waits for its client would keep the server from stopping.
  virtual void release_handler() = 0;
  // Since when the client has been silent, or behind with its request. The end of time while it is
  // the server's turn.
  virtual Clock::time_point awaited_since() const = 0;
  virtual const Door& door() const = 0;
};

struct Context;

// How an answer reaches the loop from another thread. It outlives the server, as a Respond may.
struct Inlet {
  std::mutex mutex;
  Context* context = nullptr;
};

// What the connections of a server share.
struct Context {
  boost::asio::io_context& io;
  Log log;
  ServerLimits limits;
  Workers workers{limits.workers, std::chrono::seconds(30)};
  std::shared_ptr<Inlet> inlet = std::make_shared<Inlet>();
  std::atomic<bool> stopping = false;
  std::unordered_map<std::uint64_t, Connection*> connections;
  std::uint64_t last_id = 0;
};

// What a listening socket serves.
struct Door {
  Service& service;
  std::shared_ptr<const Certificate> certificate;
  std::size_t connections = 0;
};

// Answers the client's requests. The connection is in the context, and counted at its door, until
// it ends.
void serve_client(Context& context, Door& door, Client& client);

}  // namespace postern::web
