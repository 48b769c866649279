// Tells whoever waits that something of a user's has changed, without holding a thread for them.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <unordered_map>

namespace postern {

class Signals {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  ~Signals() { close(); }

  // Rises with each notify(). Read it before looking at the state that it stands for.
  std::uint64_t version(std::int64_t user_id);
  void notify(std::int64_t user_id);
  // Calls `wake` once: when the version is past `seen`, at the deadline, or on close(). It runs on
  // someone else's thread, so it must only hand the work on.
  void park(std::int64_t user_id, std::uint64_t seen, Deadline deadline,
            std::function<void()> wake);
  // Wakes everyone, now and from now on.
  void close();
  bool closed();

 private:
  struct Sleeper {
    std::int64_t user_id;
    Deadline deadline;
    std::function<void()> wake;
  };
  void wake_if(const std::function<bool(const Sleeper&)>& due);
  void watch_deadlines();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::unordered_map<std::int64_t, std::uint64_t> versions_;
  std::list<Sleeper> sleepers_;
  bool closed_ = false;
  std::thread watcher_;
};

}  // namespace postern
