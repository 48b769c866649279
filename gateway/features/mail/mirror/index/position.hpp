// The order of mail.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>

#include "policy/values/time.hpp"

namespace postern::mirror {

// A message's row in the table and in the index: its second, then its turn within that second.
// Newest first is therefore the index's own order, and nothing is ever sorted. Mail beyond a
// second's 8,192 turns each way goes into the next second.
using Position = std::int64_t;
constexpr Position kNowhere = 0;
constexpr int kTurnBits = 14;
constexpr std::int64_t kLastSecond = (std::int64_t{1} << 38) - 1;
constexpr std::int64_t kEndless = std::numeric_limits<std::int64_t>::max();

inline Position first_position(Time time) {
  return std::clamp<std::int64_t>(to_unix(time), 0, kLastSecond) << kTurnBits;
}
inline Time time_at(Position position) { return from_unix(position >> kTurnBits); }

// The latest position up to `at_most` that all the sets have. `seek` finds that of one set.
template <class Sets, class SeekIn>
Position seek_in_all(Sets& sets, Position at_most, SeekIn seek) {
  for (std::size_t i = 0, agreed = 0; agreed < sets.size() && at_most > kNowhere;) {
    const Position found = std::invoke(seek, sets[i], at_most);
    if (++i == sets.size()) i = 0;
    agreed = found == at_most ? agreed + 1 : 1;
    at_most = found;
  }
  return std::max(at_most, kNowhere);
}

}  // namespace postern::mirror
