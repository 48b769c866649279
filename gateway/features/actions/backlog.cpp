#include "gateway/features/actions/backlog.hpp"

#include "gateway/base/log.hpp"

namespace postern {

void Backlog::start(std::function<Strings()> left_over,
                    std::function<bool(const std::string&)> assess) {
  const std::lock_guard lock(mutex_);
  started_ = true;
  thread_ = std::jthread([this, left_over = std::move(left_over),
                          assess = std::move(assess)](const std::stop_token& stop) {
    try {
      for (const auto& id : left_over()) add(id);
    } catch (const std::exception& fault) {
      log_fault("warnings", fault);
    }
    while (const auto id = next(stop)) {
      try {
        if (!assess(*id)) later_.push_back(*id);
      } catch (const std::exception& fault) {
        log_fault("warnings", fault, *id);  // Its card tries again.
      }
    }
  });
}

void Backlog::add(const std::string& id) {
  const std::lock_guard lock(mutex_);
  if (started_) ids_.push_back(id);
  changed_.notify_one();
}

std::optional<std::string> Backlog::next(const std::stop_token& stop) {
  constexpr std::chrono::seconds kLater{20};
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, stop, kLater, [this] { return !ids_.empty(); }) &&
         !stop.stop_requested())
    ids_.swap(later_);
  if (stop.stop_requested()) return std::nullopt;
  auto id = std::move(ids_.front());
  ids_.pop_front();
  return id;
}

}  // namespace postern
