// The process reads strangers' mail and may be taken over by it. It inherits nothing of the
// gateway's, and neither its silence nor its answers can hold up or flood the gateway.
#include "connectors/mime/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

namespace postern::mime {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::seconds kStartTime{30};
constexpr std::size_t kLengthSize = sizeof(std::uint64_t);

// An errno value, or 0.
int spawn(const std::string& program, int socket, pid_t& pid) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // In a session of its own it has no terminal, and Ctrl-C does not pass for a message's fault.
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  const bool prepared =
      posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO) == 0 &&
      posix_spawn_file_actions_adddup2(&files, socket, STDOUT_FILENO) == 0 &&
      posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
      posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1) == 0;
  const std::array<char*, 2> arguments = {const_cast<char*>(program.c_str()), nullptr};
  // The parsers' libraries make and free small blocks by the thousand, and malloc is quickest at
  // it.
  std::string glib = "G_SLICE=always-malloc";
  std::string tuning = "GLIBC_TUNABLES=glibc.malloc.tcache_count=500";
  const std::array<char*, 3> environment = {glib.data(), tuning.data(), nullptr};
  const int error = prepared ? posix_spawn(&pid, program.c_str(), &files, &attributes,
                                           arguments.data(), environment.data())
                             : ENOMEM;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

// False once the deadline has passed.
bool wait_for(int socket, short events, Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  if (left <= 0) return false;
  pollfd entry{socket, events, 0};
  return poll(&entry, 1, static_cast<int>(std::min<std::int64_t>(left, INT32_MAX))) != 0;
}

// Appends what has arrived. False at the end of the stream.
bool receive(int socket, std::string& buffer) {
  std::array<char, 65'536> piece;
  const auto size = recv(socket, piece.data(), piece.size(), MSG_DONTWAIT);
  if (size > 0) buffer.append(piece.data(), static_cast<std::size_t>(size));
  return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

// Sends requests straight from the caller's memory, as fast as the worker takes them.
class Sender {
 public:
  explicit Sender(std::span<const Request> requests) {
    for (const auto& request : requests) {
      add({reinterpret_cast<const char*>(&request.head), sizeof request.head});
      add(request.id);
      add(request.message);
    }
  }
  bool done() const { return next_ == pieces_.size(); }

  void send(int socket) {
    if (done()) return;
    msghdr message{};
    message.msg_iov = &pieces_[next_];
    message.msg_iovlen = std::min<std::size_t>(pieces_.size() - next_, 64);
    const auto sent = sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    // A worker that is gone may still have answers waiting to be read.
    if (sent < 0 && errno != EAGAIN && errno != EINTR) next_ = pieces_.size();
    for (auto left = static_cast<std::size_t>(std::max<ssize_t>(sent, 0)); left > 0;) {
      auto& piece = pieces_[next_];
      const auto step = std::min(left, piece.iov_len);
      piece = {static_cast<char*>(piece.iov_base) + step, piece.iov_len - step};
      left -= step;
      if (piece.iov_len == 0) ++next_;
    }
  }

 private:
  void add(std::string_view bytes) {
    if (!bytes.empty()) pieces_.push_back({const_cast<char*>(bytes.data()), bytes.size()});
  }
  std::vector<iovec> pieces_;
  std::size_t next_ = 0;
};

// Room for an attachment's bytes, a text and the fields around them.
std::uint64_t longest_answer(const Request& request) {
  return request.message.size() + 2 * wire::kLongestText;
}

}  // namespace

Worker::Worker(const std::string& program) {
  const auto failure = [&](std::string_view why) {
    return Error(Code::upstream, cat("The parser ", program, " did not start: ", why,
                                     ". Check that it is installed, from the same build."));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw failure(std::generic_category().message(errno));
  }
  socket_ = ends[0];
  const int error = spawn(program, ends[1], pid_);
  close(ends[1]);
  if (error != 0) {
    close(socket_);
    throw failure(std::generic_category().message(error));
  }
  if (!await_ready()) {
    stop();
    throw failure("it did not report that it is confined, which needs a kernel with seccomp");
  }
}

Worker::~Worker() { stop(); }

void Worker::stop() const {
  kill(pid_, SIGKILL);
  close(socket_);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
}

bool Worker::await_ready() const {
  const auto deadline = Clock::now() + kStartTime;
  std::string greeting;
  while (greeting.size() < wire::kReady.size()) {
    if (!wait_for(socket_, POLLIN, deadline) || !receive(socket_, greeting)) return false;
  }
  return greeting == wire::kReady;
}

Worker::Ending Worker::exchange(std::span<const Request> requests, std::chrono::milliseconds time,
                                const Accept& accept) {
  Sender sender(requests);
  std::string buffer;
  auto deadline = Clock::now() + time;
  while (!requests.empty()) {
    sender.send(socket_);
    if (!wait_for(socket_, sender.done() ? POLLIN : POLLIN | POLLOUT, deadline)) {
      return Ending::too_slow;
    }
    if (!receive(socket_, buffer)) return Ending::broken;
    std::string_view rest = buffer;
    while (rest.size() >= kLengthSize && !requests.empty()) {
      std::uint64_t length = 0;
      std::memcpy(&length, rest.data(), kLengthSize);
      if (length > longest_answer(requests.front())) return Ending::broken;
      if (rest.size() - kLengthSize < length) break;
      // An answer that fills the buffer may be a large file, and is handed over with it.
      const bool fills = buffer.size() == kLengthSize + length;
      auto answer = fills ? std::move(buffer.erase(0, kLengthSize))
                          : std::string(rest.substr(kLengthSize, length));
      if (fills) buffer.clear();
      rest = fills ? buffer : rest.substr(kLengthSize + length);
      if (!accept(std::move(answer))) return Ending::broken;
      requests = requests.subspan(1);
      ++served_;
      deadline = Clock::now() + time;
    }
    buffer.erase(0, buffer.size() - rest.size());
  }
  return buffer.empty() && sender.done() ? Ending::answered : Ending::broken;
}

}  // namespace postern::mime
