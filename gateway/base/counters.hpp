// What a serving process counts for its metrics. Any thread may call these.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace postern {

class Counters {
 public:
  // The upper ends of the ranges into which the times of calls are sorted, in microseconds.
  static constexpr std::array<std::int64_t, 7> kBounds{1'000,   5'000,     20'000,    100'000,
                                                       500'000, 2'000'000, 10'000'000};
  struct Counts {
    std::map<std::pair<std::string, std::string>, std::int64_t> calls;  // By tool and verdict.
    std::map<std::string, std::int64_t> changes;                        // Of actions, by new state.
    std::array<std::int64_t, kBounds.size() + 1> times{};
    std::chrono::microseconds time{0};
  };

  // The words must be Postern's own, so that no caller can make the maps grow.
  void count_call(const std::string& tool, const std::string& verdict,
                  std::chrono::microseconds time);
  void count_change(std::string_view state);
  Counts counts() const;

 private:
  mutable std::mutex mutex_;
  Counts counts_;
};

}  // namespace postern
