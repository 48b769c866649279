#include "web/server/workers.hpp"

#include <system_error>
#include <utility>

namespace postern::web {

Workers::Workers(std::size_t most, std::chrono::milliseconds patience)
    : most_(most), patience_(patience) {}

Workers::~Workers() { stop(); }

void Workers::post(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  if (!idle_.empty()) {
    idle_.back()->called = true;
    idle_.back()->wake.notify_one();
    idle_.pop_back();
  } else if (workers_.size() < most_) {
    const auto place = workers_.emplace(workers_.end());
    try {
      place->thread = std::thread([this, place] { work(place); });
    } catch (const std::system_error&) {
      // The system has no thread to spare, so the job waits for a busy one.
      workers_.erase(place);
      if (workers_.empty()) throw;
    }
  }
  jobs_.push_back(std::move(job));
}

void Workers::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  for (Worker* worker : idle_) worker->wake.notify_one();
  all_ended_.wait(lock, [this] { return workers_.empty(); });
  std::thread last = std::move(ended_);
  lock.unlock();
  if (last.joinable()) last.join();
}

std::size_t Workers::size() const {
  const std::lock_guard lock(mutex_);
  return workers_.size();
}

void Workers::work(Place self) {
  std::unique_lock lock(mutex_);
  do {
    while (!jobs_.empty()) {
      auto job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
      job = nullptr;  // What it captured may post as it is destroyed.
      lock.lock();
    }
  } while (wait_for_call(*self, lock));

  std::thread earlier = std::exchange(ended_, std::move(self->thread));
  workers_.erase(self);
  all_ended_.notify_all();
  lock.unlock();
  if (earlier.joinable()) earlier.join();
}

bool Workers::wait_for_call(Worker& self, std::unique_lock<std::mutex>& lock) {
  self.called = false;
  idle_.push_back(&self);
  self.wake.wait_for(lock, patience_, [&] { return self.called || stopped_; });
  if (!self.called) std::erase(idle_, &self);
  return self.called;
}

}  // namespace postern::web
