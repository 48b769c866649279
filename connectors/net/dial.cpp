// Finds a host's addresses and connects to the first that answers.
#include "connectors/net/dial.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <memory>
#include <system_error>
#include <thread>

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern::net {
namespace {

// How long one address has before the next is tried beside it (RFC 8305 section 5).
constexpr Duration kHeadStart{250};

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

struct Lookup {
  Strings addresses;
  std::atomic<int> status = EAI_AGAIN;
  Signal done;

  void run(const std::string& host) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const int result = getaddrinfo(host.c_str(), nullptr, &hints, &found);
    const AddressList list(found, freeaddrinfo);
    for (const addrinfo* at = found; at != nullptr; at = at->ai_next) {
      std::array<char, NI_MAXHOST> text{};
      if (getnameinfo(at->ai_addr, at->ai_addrlen, text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST) == 0) {
        addresses.emplace_back(text.data());
      }
    }
    status = result;
    done.raise();
  }
};

// Connections that are under way.
class Attempts {
 public:
  void start(const std::string& ip, std::uint16_t port) {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(ip.c_str(), cat(port).c_str(), &hints, &found) != 0) return note(EINVAL);
    const AddressList list(found, freeaddrinfo);
    const addrinfo& address = *found;
    Descriptor socket(::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket ||
        (connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS)) {
      note(errno);
      return;
    }
    watched_.push_back({socket.get(), POLLOUT, 0});
    sockets_.push_back(std::move(socket));
    ++pending_;
  }

  // The first to connect. Nothing if all have failed or the deadline has come.
  Descriptor finish(Deadline deadline, const Signal* cancel) {
    while (pending_ > 0 && poll_until(watched_, deadline, cancel)) {
      for (std::size_t i = 0; i < watched_.size(); ++i) {
        if (watched_[i].revents == 0) continue;
        int error = 0;
        socklen_t size = sizeof error;
        getsockopt(watched_[i].fd, SOL_SOCKET, SO_ERROR, &error, &size);
        if (error == 0) return std::move(sockets_[i]);
        note(error);
        watched_[i].fd = -1;
        --pending_;
      }
    }
    return {};
  }

  int error() const { return error_ == ECONNREFUSED || pending_ == 0 ? error_ : ETIMEDOUT; }

 private:
  // A refusal says more than the lack of a route for another address family.
  void note(int error) {
    if (error_ != ECONNREFUSED) error_ = error;
  }

  std::vector<Descriptor> sockets_;
  std::vector<pollfd> watched_;
  int pending_ = 0;
  int error_ = 0;
};

void tune(const Descriptor& socket) {
  const auto set = [&socket](int level, int option, int value) {
    setsockopt(socket.get(), level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // Routers forget quiet connections. Probes keep them known, and find those that are lost.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 15);
  set(IPPROTO_TCP, TCP_KEEPCNT, 4);
}

}  // namespace

std::string peer_name(const std::string& host, std::uint16_t port) {
  return contains(host, ':') ? cat("[", host, "]:", port) : cat(host, ":", port);
}

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

Strings resolve(const std::string& host, Deadline deadline, const Signal* cancel) {
  if (is_ip_address(host)) return {host};
  const auto lookup = std::make_shared<Lookup>();
  // getaddrinfo cannot be interrupted, so it runs where it can be left behind.
  try {
    std::thread([lookup, host] { lookup->run(host); }).detach();
  } catch (const std::system_error&) {
    lookup->run(host);
  }
  pollfd done{lookup->done.fd(), POLLIN, 0};
  poll_until({&done, 1}, deadline, cancel);
  if (const int status = lookup->status; status != 0) {
    throw Error(Code::upstream,
                cat("Cannot find the host ", in_quotes(host), ": ", lower(gai_strerror(status)),
                    ". Check its spelling and this machine's network."));
  }
  return lookup->addresses;
}

Descriptor dial(const std::string& host, std::uint16_t port, Deadline deadline,
                const Signal* cancel) {
  return dial_addresses(resolve(host, deadline, cancel), host, port, deadline, cancel);
}

Descriptor dial_addresses(const Strings& addresses, const std::string& host, std::uint16_t port,
                          Deadline deadline, const Signal* cancel) {
  Attempts attempts;
  for (const auto& address : addresses) {
    attempts.start(address, port);
    const bool last = &address == &addresses.back();
    const auto until = last ? deadline : std::min(deadline, after(kHeadStart));
    if (auto socket = attempts.finish(until, cancel)) {
      tune(socket);
      return socket;
    }
  }
  const bool refused = attempts.error() == ECONNREFUSED;
  throw Error(
      Code::upstream,
      cat("Cannot connect to ", peer_name(host, port), ": ", describe_errno(attempts.error()), ". ",
          refused ? "The server is down, or the port is wrong."
                  : "Check the host, the port, and any firewall on the way."));
}

Descriptor dial_unix(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path || contains(path, '\0')) {
    throw invalid(cat("A socket's path must have 1 to ", sizeof address.sun_path - 1,
                      " bytes, but ", in_quotes(path), " has ", path.size(),
                      ". Use a shorter folder."));
  }
  path.copy(address.sun_path, path.size());
  // A blocking connect waits for room in a full backlog, where the other kind would fail.
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval patience{.tv_sec = 10};
  if (!socket ||
      setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
      connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    throw Error(Code::upstream, cat("Cannot connect to ", path, ": ", describe_errno(errno),
                                    ". Check that the server runs, and as this user."));
  }
  return socket;
}

}  // namespace postern::net
