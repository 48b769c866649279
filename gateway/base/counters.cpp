#include "gateway/base/counters.hpp"

#include <algorithm>

namespace postern {

void Counters::count_call(const std::string& tool, const std::string& verdict,
                          std::chrono::microseconds time) {
  const auto range = std::ranges::lower_bound(kBounds, time.count()) - kBounds.begin();
  const std::lock_guard lock(mutex_);
  ++counts_.calls[{tool, verdict}];
  ++counts_.times.at(static_cast<std::size_t>(range));
  counts_.time += time;
}

void Counters::count_change(std::string_view state) {
  const std::lock_guard lock(mutex_);
  ++counts_.changes[std::string(state)];
}

Counters::Counts Counters::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

}  // namespace postern
