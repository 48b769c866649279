// The thread that keeps one mirror current: a pass, then a watch on INBOX until the next is due.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "gateway/features/mail/mirror/sync/copier.hpp"

namespace postern::mirror {

struct Progress {
  SyncStatus status;      // Without what the file itself knows.
  bool down = false;      // The last pass failed as a whole,
  Strings stale_folders;  // or in these alone.
};

// Safe for many threads.
class SyncLoop {
 public:
  // `resting` is called on the thread after each pass.
  SyncLoop(Replica& replica, std::function<void()> resting)
      : replica_(replica), copier_(replica), resting_(std::move(resting)) {}

  void start();
  // Must be called before the destructor.
  void stop();
  std::uint64_t request_pass();
  // Asks for a pass, but starts no thread.
  void hasten();
  Progress progress() const;

 private:
  using Stopwatch = std::chrono::steady_clock;
  struct Plan {
    Stopwatch::time_point next_pass;
    Stopwatch::time_point earliest_pass;  // For one that is brought forward.
    std::string inbox;                    // To watch until then.
  };

  void run();
  Plan pass();
  void publish(Progress outcome);
  void idle(const Plan& plan);
  void watch(Plan plan);
  void rest();
  bool merge_awhile();
  void sleep_until(Stopwatch::time_point time);
  bool interrupted() const;

  Replica& replica_;
  Copier copier_;
  std::function<void()> resting_;
  int failed_passes_ = 0;  // In a row. These two belong to the thread.
  int failed_watches_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable woken_;
  Progress progress_;
  bool wanted_ = false;
  bool passing_ = false;
  bool stopped_ = false;

  std::mutex thread_mutex_;
  std::thread thread_;
};

}  // namespace postern::mirror
