// Descriptors, and waiting for them.
#pragma once

#include <poll.h>

#include <chrono>
#include <span>
#include <string>
#include <utility>

namespace postern::net {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using Duration = std::chrono::milliseconds;

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

// A flag that any thread can raise, and that poll() can wait for.
class Signal {
 public:
  Signal();
  void raise() const;
  bool raised() const;
  // Lowers the flag, and says whether it was up.
  bool take() const;
  int fd() const { return event_.get(); }

 private:
  Descriptor event_;
};

// The time that lies `span` ahead, without overflow however long the span.
Deadline after(std::chrono::duration<double> span);

// False if the deadline came first. Throws Error once `cancel`, which may be null, is raised.
bool poll_until(std::span<pollfd> watched, Deadline deadline, const Signal* cancel);
// Throws that same Error if `cancel` is raised.
void check_cancel(const Signal& cancel);

// The system's words for an errno value.
std::string describe_errno(int number);

}  // namespace postern::net
