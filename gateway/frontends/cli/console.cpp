// Joins a sandbox to this process's streams and signals. The agent never holds one of those
// streams itself, so it cannot type into the owner's terminal.
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "gateway/features/runs/sandbox/screen.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

using sandbox::ScreenFilter;

constexpr time_t kGraceSeconds = 5;

Descriptor own(int stream) { return Descriptor(::fcntl(stream, F_DUPFD_CLOEXEC, 3)); }

// Bytes on their way from one descriptor to another. Either's end closes both.
struct Flow {
  pollfd awaited() const {
    return pending.empty() ? pollfd{from.get(), POLLIN} : pollfd{to.get(), POLLOUT};
  }

  void advance() {
    if (pending.empty()) {
      pending = read_some(from);
      if (filter) pending = from ? filter->pass(pending) : filter->finish();
    } else {
      // A pipe that has room takes this much without blocking.
      const auto count =
          ::write(to.get(), pending.data(), std::min<std::size_t>(pending.size(), PIPE_BUF));
      if (count >= 0) pending.erase(0, static_cast<std::size_t>(count));
      if (count < 0 && errno != EAGAIN && errno != EINTR) close();
    }
    if (!from && pending.empty()) close();
  }

  void close() { *this = Flow(); }

  Descriptor from, to;
  std::optional<ScreenFilter> filter;
  std::string pending;
};

Flow outward(Descriptor from, int stream, ScreenFilter::Mode mode) {
  Flow flow{std::move(from), own(stream)};
  if (::isatty(stream) == 1) flow.filter.emplace(mode);
  if (!flow.from || !flow.to) flow.close();
  return flow;
}

// Lets every key through to the sandbox's terminal, which takes over this one's settings.
class RawTerminal : boost::noncopyable {
 public:
  explicit RawTerminal(const Descriptor& inner) : inner_(own(inner.get())) {
    ::tcgetattr(STDIN_FILENO, &usual_);
    ::tcsetattr(inner_.get(), TCSANOW, &usual_);
    auto raw = usual_;
    ::cfmakeraw(&raw);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    pass_size();
  }
  // Drops unread input, among it the terminal's answers to the agent's questions.
  ~RawTerminal() { ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual_); }

  void pass_size() const {
    winsize size{};
    if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) ::ioctl(inner_.get(), TIOCSWINSZ, &size);
  }

 private:
  Descriptor inner_;
  termios usual_{};
};

class CaughtSignals : boost::noncopyable {
 public:
  CaughtSignals() {
    sigset_t caught{};
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH}) {
      // One that is ignored, as under nohup, stays so.
      struct sigaction present{};
      ::sigaction(number, nullptr, &present);
      if (present.sa_handler != SIG_IGN) sigaddset(&caught, number);
    }
    descriptor = Descriptor(::signalfd(-1, &caught, SFD_CLOEXEC));
    // In the background, reading the terminal then fails instead of stopping the process.
    sigaddset(&caught, SIGTTIN);
    ::pthread_sigmask(SIG_BLOCK, &caught, &usual_);
  }
  ~CaughtSignals() { ::pthread_sigmask(SIG_SETMASK, &usual_, nullptr); }

  int take() const {
    signalfd_siginfo caught{};
    return ::read(descriptor.get(), &caught, sizeof caught) > 0 ? static_cast<int>(caught.ssi_signo)
                                                                : SIGTERM;
  }

  Descriptor descriptor;

 private:
  sigset_t usual_{};
};

}  // namespace

bool is_interactive() {
  const auto foreground = ::tcgetpgrp(STDIN_FILENO);
  return ::isatty(STDIN_FILENO) == 1 && ::isatty(STDOUT_FILENO) == 1 &&
         (foreground < 0 || foreground == ::getpgrp());
}

RunResult attend(Sandbox& box, bool with_terminal) {
  const CaughtSignals signals;
  std::optional<RawTerminal> terminal;
  if (with_terminal) terminal.emplace(box.output);
  const auto mode = with_terminal ? ScreenFilter::Mode::drawing : ScreenFilter::Mode::plain;
  std::array flows{Flow{own(STDIN_FILENO), std::move(box.input)},
                   outward(std::move(box.output), STDOUT_FILENO, mode),
                   outward(std::move(box.errors), STDERR_FILENO, ScreenFilter::Mode::plain)};
  auto& [input, output, errors] = flows;
  if (!input.from) input.close();
  const Descriptor grace(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  box.start();

  for (bool running = true, asked = false; running || output.to || errors.to;) {
    std::array events{input.awaited(),
                      output.awaited(),
                      errors.awaited(),
                      pollfd{running ? box.ending() : -1, POLLIN},
                      pollfd{signals.descriptor.get(), POLLIN},
                      pollfd{grace.get(), POLLIN}};
    if (::poll(events.data(), events.size(), -1) < 0) continue;
    for (std::size_t i = 0; i < flows.size(); ++i) {
      if (events.at(i).revents != 0) flows.at(i).advance();
    }
    if (events[3].revents != 0) running = false;
    if (!running) input.close();
    const int number = events[4].revents != 0 ? signals.take() : 0;
    if (number == SIGWINCH && terminal) terminal->pass_size();
    const bool asks = number != 0 && number != SIGWINCH;
    if (events[5].revents != 0 || (asks && std::exchange(asked, true))) {
      box.kill();
      output.pending = output.filter ? output.filter->finish() : "";
      if (!output.pending.empty()) output.advance();
      break;
    }
    if (!asks) continue;
    box.send_signal(number);
    const itimerspec time{.it_value = {.tv_sec = kGraceSeconds}};
    static_cast<void>(::timerfd_settime(grace.get(), 0, &time, nullptr));
  }
  return box.wait();
}

}  // namespace postern::cli
