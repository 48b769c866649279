// A blocking client that sends exact bytes to a server that the test has started.
#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <system_error>

namespace postern::web {

struct Reply {
  int status = 0;  // 0 if the connection ended first.
  std::string head;
  std::string body;

  bool has(std::string_view line) const { return head.find(line) != std::string::npos; }
};

class TestClient {
 public:
  explicit TestClient(std::uint16_t port) {
    connect(sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}, AF_INET);
  }
  explicit TestClient(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof(address.sun_path) - 1);
    connect(address, AF_UNIX);
  }
  TestClient(const TestClient&) = delete;
  ~TestClient() { ::close(socket_); }

  // False once the server has closed the connection.
  bool send(std::string_view bytes) const {
    while (!bytes.empty()) {
      const auto count = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count < 0) return false;
      bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
  }

  // Tells the server that nothing more will come.
  void finish() const { ::shutdown(socket_, SHUT_WR); }

  Reply receive(bool with_body = true) {
    while (buffer_.find("\r\n\r\n") == std::string::npos) {
      if (!fill()) return {};
    }
    Reply reply{.head = take(buffer_.find("\r\n\r\n") + 4)};
    reply.status = std::stoi(reply.head.substr(9, 3));
    constexpr std::string_view kLength = "\r\nContent-Length: ";
    const auto field = reply.head.find(kLength);
    if (field == std::string::npos || !with_body) return reply;
    const std::size_t length = std::stoul(reply.head.substr(field + kLength.size()));
    while (buffer_.size() < length && fill()) continue;
    reply.body = take(length);
    return reply;
  }

  Reply ask(std::string_view bytes) {
    send(bytes);
    return receive();
  }

  // Waits for the end, and says whether nothing more came before it.
  bool ends() { return !fill() && buffer_.empty(); }

  // Whether anything arrives in the given time.
  bool hears_within(int milliseconds) const {
    pollfd wanted{.fd = socket_, .events = POLLIN};
    return ::poll(&wanted, 1, milliseconds) > 0;
  }

 private:
  template <class Address>
  void connect(const Address& address, int family) {
    socket_ = ::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) {
      return;
    }
    const int error = errno;
    ::close(socket_);
    throw std::system_error(error, std::generic_category(), "connect");
  }

  bool fill() {
    if (!hears_within(20'000)) throw std::runtime_error("The server neither answered nor closed.");
    std::array<char, 65536> bytes{};
    const auto count = ::recv(socket_, bytes.data(), bytes.size(), 0);
    if (count > 0) buffer_.append(bytes.data(), static_cast<std::size_t>(count));
    return count > 0;
  }

  std::string take(std::size_t count) {
    std::string taken = buffer_.substr(0, count);
    buffer_.erase(0, count);
    return taken;
  }

  int socket_ = -1;
  std::string buffer_;
};

}  // namespace postern::web
