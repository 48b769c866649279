// Threads for jobs that may block. There are as many as the load needs, up to a cap.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace postern::web {

class Workers {
 public:
  // A thread ends after `patience` without a job.
  Workers(std::size_t most, std::chrono::milliseconds patience);
  ~Workers();

  // The job must not throw. After stop() it is dropped.
  void post(std::function<void()> job);
  // Waits for the jobs that were posted before.
  void stop();
  std::size_t size() const;

 private:
  struct Worker {
    std::thread thread;
    std::condition_variable wake;
    bool called = false;
  };
  using Place = std::list<Worker>::iterator;

  void work(Place self);
  bool wait_for_call(Worker& self, std::unique_lock<std::mutex>& lock);

  const std::size_t most_;
  const std::chrono::milliseconds patience_;
  mutable std::mutex mutex_;
  std::deque<std::function<void()>> jobs_;
  std::list<Worker> workers_;
  // A stack: the thread with warm caches is reused, and the others get to end.
  std::vector<Worker*> idle_;
  std::thread ended_;  // Joined by the next thread to end, or by stop().
  std::condition_variable all_ended_;
  bool stopped_ = false;
};

}  // namespace postern::web
