// Moves bytes to and from a peer that may stall, vanish or say too much.
#include "connectors/net/stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "policy/values/text.hpp"

namespace postern::net {
namespace {

constexpr std::size_t kReadSize = 16384;  // One TLS record.

}  // namespace

Stream::Stream(Descriptor socket, std::string peer, Duration patience, const Signal* cancel)
    : socket_(std::move(socket)), peer_(std::move(peer)), patience_(patience), cancel_(cancel) {}

void Stream::start_tls(const std::string& host, const std::string& ca_pem,
                       const std::string& if_plain) {
  if (!input().empty()) {
    throw Error(Code::upstream,
                cat(peer_,
                    " sent more plain text after it agreed to start TLS. Someone may be tampering "
                    "with the connection. Use the server's TLS port, or another network."));
  }
  tls_ = make_tls_session(socket_.get(), host, ca_pem);
  for (;;) {
    ERR_clear_error();
    const int result = SSL_connect(tls_.get());
    if (result == 1) return;
    const auto progress = after_tls(result);
    if (progress == Progress::ended || progress == Progress::lost) {
      throw explain_handshake(*tls_, peer_, if_plain);
    }
    wait_for(progress);
  }
}

void Stream::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto progress = try_write(bytes);
    if (progress == Progress::ended || progress == Progress::lost) throw lost();
    if (progress != Progress::made) wait_for(progress);
  }
}

void Stream::read() {
  if (!read_or_end()) throw lost();
}

bool Stream::read_or_end() {
  // A peer that never pauses must not outlast a cancellation or the deadline.
  if (cancel_ != nullptr) check_cancel(*cancel_);
  if (Clock::now() > deadline_) wait_for(Progress::needs_read);
  for (;;) {
    const auto progress = try_read();
    if (progress == Progress::lost) throw lost();
    if (progress == Progress::made || progress == Progress::ended) {
      return progress == Progress::made;
    }
    wait_for(progress);
  }
}

bool Stream::await(Deadline deadline, const Signal* wake) {
  while (input().empty()) {
    // A readable socket may hold only TLS's own messages, so reading is the test.
    const auto progress = try_read();
    if (progress != Progress::needs_read && progress != Progress::needs_write) break;
    std::array watched = {watch(progress), pollfd{wake != nullptr ? wake->fd() : -1, POLLIN, 0}};
    if (!poll_until(watched, deadline, cancel_) || watched[1].revents != 0) return false;
  }
  return true;
}

Stream::Progress Stream::try_read() {
  if (last_read_ == Progress::ended || last_read_ == Progress::lost) return last_read_;
  std::char_traits<char>::move(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (buffer_.size() < end_ + kReadSize) buffer_.resize(end_ + kReadSize);

  ssize_t count = 0;
  if (tls_) {
    ERR_clear_error();
    count = SSL_read(tls_.get(), &buffer_[end_], kReadSize);
    if (count <= 0) return last_read_ = after_tls(static_cast<int>(count));
  } else {
    count = recv(socket_.get(), &buffer_[end_], kReadSize, MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return Progress::needs_read;
    if (count <= 0) return last_read_ = count == 0 ? Progress::ended : Progress::lost;
  }
  end_ += count;
  return Progress::made;
}

Stream::Progress Stream::try_write(std::string_view& bytes) {
  ssize_t count = 0;
  if (tls_) {
    ERR_clear_error();
    count =
        SSL_write(tls_.get(), bytes.data(), static_cast<int>(std::min(bytes.size(), kReadSize)));
    if (count <= 0) return after_tls(static_cast<int>(count));
  } else {
    count = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0)
      return errno == EAGAIN || errno == EINTR ? Progress::needs_write : Progress::lost;
  }
  bytes.remove_prefix(count);
  return Progress::made;
}

Stream::Progress Stream::after_tls(int result) const {
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ:
      return Progress::needs_read;
    case SSL_ERROR_WANT_WRITE:
      return Progress::needs_write;
    case SSL_ERROR_ZERO_RETURN:
      return Progress::ended;
    default:
      return Progress::lost;
  }
}

pollfd Stream::watch(Progress need) const {
  return {socket_.get(), static_cast<short>(need == Progress::needs_read ? POLLIN : POLLOUT), 0};
}

void Stream::wait_for(Progress need) {
  auto watched = watch(need);
  if (Clock::now() > deadline_ ||
      !poll_until({&watched, 1}, std::min(after(patience_), deadline_), cancel_)) {
    throw Broken(cat(peer_, " did not answer in time. Check the network, or try again later."));
  }
}

Broken Stream::lost() const {
  return Broken(cat("The connection to ", peer_, " was lost. Check the network, or try again."));
}

}  // namespace postern::net
