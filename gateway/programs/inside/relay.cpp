// The agent supplies these connections. Their bytes are copied and never looked at.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

#include "gateway/features/runs/sandbox/protocol.hpp"
#include "gateway/programs/inside/inside.hpp"

namespace postern::sandbox {
namespace {

// More wait to be accepted, so that one run cannot take all of the gateway's connections.
constexpr std::size_t kMostConnections = 64;

}  // namespace

Relay::Relay() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)) {
  const sockaddr_in address{AF_INET, htons(kPort), {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  require(setsockopt(listener_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
              bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
              listen(listener_, SOMAXCONN) == 0,
          "listen on loopback");
}

void Relay::watch(std::vector<pollfd>& events) const {
  events.push_back({connections_.size() < kMostConnections ? listener_ : -1, POLLIN});
  for (const auto& ends : connections_) {
    for (const int side : {0, 1}) {
      const auto wanted =
          static_cast<short>((ends[side].unsent.empty() && !ends[side].finished ? POLLIN : 0) |
                             (ends[1 - side].unsent.empty() ? 0 : POLLOUT));
      events.push_back({wanted != 0 ? ends[side].socket : -1, wanted});
    }
  }
}

void Relay::work(const pollfd* events) {
  const pollfd* next = events + 1;
  connections_.remove_if([&next](Connection& ends) {
    const bool stirred = next[0].revents != 0 || next[1].revents != 0;
    next += 2;
    if (!stirred) return false;
    auto& [agent, gateway] = ends;
    // The gateway may refuse a request before it has read it all, and that answer must arrive.
    if (!pass_on(agent, gateway)) agent.unsent.clear();
    if (pass_on(gateway, agent) && !gateway.finished) return false;
    close(agent.socket);
    close(gateway.socket);
    return true;
  });
  if (events->revents != 0) accept_one();
}

void Relay::accept_one() {
  const int agent = accept4(listener_, nullptr, nullptr, 0);
  if (agent < 0) return;
  const int gateway = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  sockaddr_un address{AF_UNIX};
  ("/proc/self/fd/" + std::to_string(kGateway)).copy(address.sun_path, sizeof address.sun_path - 1);
  if (connect(gateway, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    connections_.push_back({End{agent}, End{gateway}});
    return;
  }
  close(agent);
  close(gateway);
}

// False if `to` takes no more.
bool Relay::pass_on(End& from, const End& to) {
  if (from.unsent.empty() && !from.finished) {
    static std::array<char, 65536> block;
    const auto count = recv(from.socket, block.data(), block.size(), MSG_DONTWAIT);
    if (count > 0) from.unsent.assign(block.data(), static_cast<std::size_t>(count));
    from.finished = count == 0 || (count < 0 && errno != EAGAIN);
    if (from.finished) shutdown(to.socket, SHUT_WR);
  }
  if (from.unsent.empty()) return true;
  const auto sent =
      send(to.socket, from.unsent.data(), from.unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) from.unsent.erase(0, static_cast<std::size_t>(sent));
  return sent >= 0 || errno == EAGAIN;
}

}  // namespace postern::sandbox
