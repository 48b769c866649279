// Descriptors, and waiting for them.
#include "connectors/net/system.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern::net {
namespace {

Error cancelled() { return {Code::upstream, "The work was cancelled."}; }

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Signal::Signal() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) {
    throw Error(Code::upstream, cat("Cannot open a descriptor: ", describe_errno(errno),
                                    ". Raise the limit on open files."));
  }
}

void Signal::raise() const { eventfd_write(fd(), 1); }

bool Signal::raised() const {
  pollfd watched{fd(), POLLIN, 0};
  return poll(&watched, 1, 0) > 0;
}

bool Signal::take() const {
  eventfd_t count = 0;
  return eventfd_read(fd(), &count) == 0;
}

Deadline after(std::chrono::duration<double> span) {
  const std::chrono::duration<double> longest = std::chrono::years(10);
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::min(span, longest));
}

bool poll_until(std::span<pollfd> watched, Deadline deadline, const Signal* cancel) {
  std::vector<pollfd> all(watched.begin(), watched.end());
  all.push_back({cancel != nullptr ? cancel->fd() : -1, POLLIN, 0});
  for (;;) {
    const auto left = std::chrono::ceil<Duration>(deadline - Clock::now()).count();
    const auto slice = static_cast<int>(std::clamp<Duration::rep>(left, 0, 3'600'000));
    const int ready = poll(all.data(), all.size(), slice);
    if (ready < 0 && errno != EINTR) {
      throw Error(Code::upstream, cat("Cannot wait for the network: ", describe_errno(errno), "."));
    }
    if (all.back().revents != 0) throw cancelled();
    if (ready > 0) {
      std::copy_n(all.begin(), watched.size(), watched.begin());
      return true;
    }
    if (Clock::now() >= deadline) return false;
  }
}

void check_cancel(const Signal& cancel) {
  if (cancel.raised()) throw cancelled();
}

std::string describe_errno(int number) { return lower(std::generic_category().message(number)); }

}  // namespace postern::net
