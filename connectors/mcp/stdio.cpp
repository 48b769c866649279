// One thread moves all bytes to and from the program, which may stall, flood or end at any time.
#include <poll.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "connectors/mcp/transport.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mcp {
namespace {

constexpr std::size_t kLogTail = 2000;
// What nobody asked for is a flood beyond this much in that time. Each line counts as some bytes.
constexpr std::size_t kMostNoise = std::size_t{8} << 20, kLineCost = 256;
constexpr Seconds kNoiseTime{10};

class StdioTransport final : public Transport {
 public:
  StdioTransport(std::unique_ptr<Process> process, TransportOptions options)
      : process_(std::move(process)), options_(std::move(options)), thread_([this] { run(); }) {}
  ~StdioTransport() override {
    end(Error(Code::upstream, "The connection to it was closed."));
    wake_.raise();
    thread_.join();
  }

  bool is_open() override {
    const std::lock_guard lock(mutex_);
    return !failure_;
  }

  json::object exchange(const Outgoing& outgoing) override {
    if (const std::lock_guard lock(mutex_); failure_) throw Error(*failure_);
    if (outgoing.before_writing) outgoing.before_writing();
    std::unique_lock lock(mutex_);
    if (failure_) throw Refused(*failure_);
    queue(outgoing.text);
    if (outgoing.id == 0) return {};
    const auto& reply = waiting_[outgoing.id];
    answered_.wait_until(lock, outgoing.deadline, [&] { return reply || failure_; });
    if (auto found = std::move(waiting_.extract(outgoing.id).mapped())) return std::move(*found);
    if (failure_) throw Error(*failure_);
    if (outgoing.before_writing) queue(cancellation(outgoing.id));
    throw timed_out();
  }

 private:
  void queue(std::string_view text) {
    unsent_.append(text).push_back('\n');
    wake_.raise();
  }

  // False if it had ended before.
  bool end(const Error& why) {
    const std::lock_guard lock(mutex_);
    if (failure_) return false;
    failure_ = why;
    answered_.notify_all();
    return true;
  }

  void take_line(std::string_view line) {
    auto incoming = Incoming::read(line);
    if (incoming.kind == Incoming::tools_changed) options_.watcher.tools_changed();
    const std::lock_guard lock(mutex_);
    if (const auto found = waiting_.find(incoming.id); found != waiting_.end() && !found->second) {
      found->second = std::move(incoming.message);
      return answered_.notify_all();
    }
    noise_ += line.size() + kLineCost;
    if (incoming.kind == Incoming::request && unsent_.size() < options_.most_bytes)
      queue(to_text(incoming.message));
  }

  // Empty if it has nothing now. At its end, the descriptor is no longer watched.
  std::string_view read_from(pollfd& stream) {
    if (stream.revents == 0) return {};
    const auto count = ::read(stream.fd, block_.data(), block_.size());
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) stream.fd = -1;
    return {block_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  }

  // Gives the descriptor if there is more to write.
  int write_some() {
    const std::lock_guard lock(mutex_);
    const auto count =
        unsent_.empty() ? 0 : ::write(process_->input, unsent_.data(), unsent_.size());
    if (count > 0) unsent_.erase(0, static_cast<std::size_t>(count));
    if (count < 0 && errno != EAGAIN && errno != EINTR) unsent_.clear();
    return unsent_.empty() ? -1 : process_->input;
  }

  void move_bytes() {
    std::array<pollfd, 4> watched{{{process_->output, POLLIN},
                                   {process_->errors, POLLIN},
                                   {-1, POLLOUT},
                                   {wake_.fd(), POLLIN}}};
    auto& [output, errors, input, wake] = watched;
    Lines lines;
    // Its last words may come after the end of its output.
    for (auto counted_from = net::Clock::now(); is_open();) {
      input.fd = write_some();
      const auto until = output.fd >= 0
                             ? net::Deadline::max()
                             : net::after(std::chrono::milliseconds(errors.fd >= 0 ? 200 : 0));
      if (!net::poll_until(watched, until, options_.cancel))
        throw Error(Code::upstream, "Its program has ended.");
      if (wake.revents != 0) wake_.take();
      if (const auto now = net::Clock::now(); now - counted_from > kNoiseTime)
        std::tie(counted_from, noise_) = std::pair(now, 0);
      const auto logged = read_from(errors);
      noise_ += logged.size();
      log_ += logged;
      log_.erase(0, log_.size() - std::min(log_.size(), kLogTail));
      if (!lines.feed(read_from(output), options_.most_bytes,
                      [this](auto line) { take_line(line); }))
        throw too_large(options_.most_bytes);
      if (noise_ > kMostNoise) {
        log_.clear();
        throw Error(Code::upstream,
                    "Its program floods Postern with what nobody asked for, so it was stopped.");
      }
    }
  }

  void run() {
    try {
      move_bytes();
    } catch (const std::exception& cause) {
      const auto* known = dynamic_cast<const Error*>(&cause);
      const auto log = repair_utf8(trim(log_));
      const auto why = (known != nullptr ? *known : Error(Code::upstream, cause.what()))
                           .with_hint(log.empty() ? "" : cat(" It last wrote: ", log));
      if (end(why)) options_.watcher.ended(why);
    }
    process_.reset();
  }

  std::unique_ptr<Process> process_;
  const TransportOptions options_;
  net::Signal wake_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::map<std::int64_t, std::optional<json::object>> waiting_;
  std::string unsent_;
  std::optional<Error> failure_;
  // Only the thread uses these.
  std::array<char, 65536> block_{};
  std::string log_;
  std::size_t noise_ = 0;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Transport> over_stdio(std::unique_ptr<Process> process, TransportOptions options) {
  return std::make_unique<StdioTransport>(std::move(process), std::move(options));
}

}  // namespace postern::mcp
