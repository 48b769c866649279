// The loop: it accepts clients, watches their deadlines, and stops in order. All but Server's own
// functions runs on the loop's thread.
#include "web/server/server.hpp"

#include <algorithm>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <cerrno>
#include <exception>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "web/server/connection.hpp"

namespace postern::web {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;
using Executor = asio::io_context::executor_type;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;
template <class Value>
using Task = asio::awaitable<Value, Executor>;

constexpr auto kLastWrite = 2s;
constexpr auto kAcceptPause = 50ms;
// A client has this long to speak before a newer one may take its place.
constexpr auto kGrace = 250ms;

auto error_to(error_code& error) {
  return asio::redirect_error(asio::use_awaitable_t<Executor>(), error);
}

struct Listener {
  asio::posix::basic_stream_descriptor<Executor> socket;
  Door door;
};

}  // namespace

class Server::Loop {
 public:
  Loop(Log log, const ServerLimits& limits) : context_{io_, std::move(log), limits} {
    // Full listeners must leave descriptors to each other, to the databases and to mail servers.
    context_.limits.connections = std::min(limits.connections, raise_open_file_limit() / 4);
    context_.inlet->context = &context_;
    spawn(sweep());
  }

  void add(Descriptor socket, Service& service,
           const std::shared_ptr<const Certificate>& certificate) {
    asio::post(io_, [this, socket = std::move(socket), &service, certificate]() mutable {
      listeners_.push_back({{io_.get_executor(), socket.release()}, {service, certificate}});
      spawn(accept(listeners_.back()));
    });
  }

  void start() {
    if (thread_.joinable() || io_.stopped()) return;
    thread_ = std::thread([this] {
      while (!run_logged(context_.log, [this] { io_.run(); })) continue;
    });
  }

  void post(Job job) {
    context_.workers.post([this, job = std::move(job)] { run_logged(context_.log, job); });
  }

  void stop() {
    if (context_.stopping.exchange(true)) return;
    start();
    asio::post(io_, [this] {
      error_code ignored;
      for (Listener& listener : listeners_) listener.socket.close(ignored);
      for (const auto& [id, connection] : context_.connections) connection->release_handler();
    });
    context_.workers.stop();
    // Every answer of a handler that has returned is ahead of this in the loop's queue.
    asio::post(io_, [this] {
      winding_up_ = true;
      sweep_timer_.cancel();
    });
    thread_.join();
    const std::lock_guard lock(context_.inlet->mutex);
    context_.inlet->context = nullptr;
  }

 private:
  void spawn(Task<void> task) {
    asio::co_spawn(io_.get_executor(), std::move(task), [this](const std::exception_ptr& fault) {
      if (fault) run_logged(context_.log, [&] { std::rethrow_exception(fault); });
    });
  }

  // The connection whose client has kept the server waiting longest, if any has for long.
  Connection* idlest_at(const Door& door) const {
    Connection* idlest = nullptr;
    auto since = Clock::now() - kGrace;
    for (const auto& [id, connection] : context_.connections) {
      if (&connection->door() != &door || connection->awaited_since() >= since) continue;
      idlest = connection;
      since = connection->awaited_since();
    }
    return idlest;
  }

  Task<void> accept(Listener& listener) {
    Timer pause(io_.get_executor());
    error_code ignored;
    int last_error = 0;
    while (!context_.stopping) {
      const bool crowded = listener.door.connections >= context_.limits.connections;
      Connection* const displaced = crowded ? idlest_at(listener.door) : nullptr;
      const bool full = crowded && displaced == nullptr;
      const int error = full ? 0 : accept_one(listener);
      if (error == 0 && displaced != nullptr) displaced->close();
      if (error == EAGAIN) {
        co_await listener.socket.async_wait(asio::posix::descriptor_base::wait_read,
                                            error_to(ignored));
      } else if (full || error != 0) {
        // Out of descriptors, say. The listener stays readable, so waiting on it would spin.
        if (error != 0 && error != last_error) {
          context_.log(
              "Cannot accept connections for now: " + std::generic_category().message(error) + ".");
        }
        pause.expires_after(kAcceptPause);
        co_await pause.async_wait(error_to(ignored));
      }
      last_error = error;
    }
  }

  // Gives the errno, or 0.
  int accept_one(Listener& listener) {
    Client client = accept_client(listener.socket.native_handle());
    if (client.error != 0) return client.error == ECONNABORTED ? 0 : client.error;
    const bool served =
        run_logged(context_.log, [&] { serve_client(context_, listener.door, client); });
    return served ? 0 : ENOMEM;
  }

  // One timer watches every deadline, so that a request costs no timer of its own.
  Task<void> sweep() {
    const ServerLimits& limits = context_.limits;
    const auto period = std::min({limits.idle, limits.head, limits.stall}) / 8;
    error_code ignored;
    while (!winding_up_) {
      const auto now = Clock::now();
      for (const auto& [id, connection] : context_.connections) connection->close_if_late(now);
      sweep_timer_.expires_after(period);
      co_await sweep_timer_.async_wait(error_to(ignored));
    }
    const auto end = Clock::now() + kLastWrite;
    while (!context_.connections.empty() && Clock::now() < end) {
      for (const auto& [id, connection] : context_.connections) connection->wind_up();
      sweep_timer_.expires_after(2ms);
      co_await sweep_timer_.async_wait(error_to(ignored));
    }
    for (const auto& [id, connection] : context_.connections) connection->close();
  }

  asio::io_context io_{1};
  Context context_;
  std::list<Listener> listeners_;
  Timer sweep_timer_{io_.get_executor()};
  bool winding_up_ = false;
  std::thread thread_;
};

Server::Server(std::function<void(std::string_view)> log, const ServerLimits& limits)
    : loop_(std::make_unique<Loop>(std::move(log), limits)) {}

Server::~Server() { stop(); }

std::uint16_t Server::listen(const std::string& host, std::uint16_t port, Service& service,
                             const std::shared_ptr<const Certificate>& certificate) {
  TcpListeners listeners = listen_on_tcp(host, port);
  for (Descriptor& socket : listeners.sockets) loop_->add(std::move(socket), service, certificate);
  return listeners.port;
}

void Server::listen_unix(const std::string& path, Service& service) {
  loop_->add(listen_on_unix(path), service, nullptr);
}

void Server::start() { loop_->start(); }

void Server::post(std::function<void()> job) { loop_->post(std::move(job)); }

void Server::stop() { loop_->stop(); }

}  // namespace postern::web
