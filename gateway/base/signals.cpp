#include "gateway/base/signals.hpp"

#include <algorithm>

namespace postern {

std::uint64_t Signals::version(std::int64_t user_id) {
  const std::lock_guard lock(mutex_);
  return versions_[user_id];
}

void Signals::notify(std::int64_t user_id) {
  {
    const std::lock_guard lock(mutex_);
    ++versions_[user_id];
  }
  wake_if([&](const Sleeper& sleeper) { return sleeper.user_id == user_id; });
}

void Signals::park(std::int64_t user_id, std::uint64_t seen, Deadline deadline,
                   std::function<void()> wake) {
  std::unique_lock lock(mutex_);
  if (closed_ || versions_[user_id] != seen) {
    lock.unlock();
    wake();
    return;
  }
  sleepers_.push_back({user_id, deadline, std::move(wake)});
  if (!watcher_.joinable()) watcher_ = std::thread([this] { watch_deadlines(); });
  changed_.notify_one();
}

void Signals::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  if (watcher_.joinable()) watcher_.join();
  wake_if([](const Sleeper&) { return true; });
}

bool Signals::closed() {
  const std::lock_guard lock(mutex_);
  return closed_;
}

void Signals::wake_if(const std::function<bool(const Sleeper&)>& due) {
  std::list<Sleeper> woken;
  {
    const std::lock_guard lock(mutex_);
    for (auto next = sleepers_.begin(); next != sleepers_.end();) {
      const auto sleeper = next++;
      if (due(*sleeper)) woken.splice(woken.end(), sleepers_, sleeper);
    }
  }
  for (const auto& sleeper : woken) sleeper.wake();
}

void Signals::watch_deadlines() {
  std::unique_lock lock(mutex_);
  while (!closed_) {
    auto first = std::chrono::steady_clock::now() + std::chrono::hours(1);
    for (const auto& sleeper : sleepers_) first = std::min(first, sleeper.deadline);
    changed_.wait_until(lock, first);
    lock.unlock();
    const auto now = std::chrono::steady_clock::now();
    wake_if([&](const Sleeper& sleeper) { return sleeper.deadline <= now; });
    lock.lock();
  }
}

}  // namespace postern
