#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gateway/base/zones.hpp"

namespace postern {

// Reads "9-17", "08:30-16:30" or "Sun-Thu 9:00-17:00", and gives the form "Mon-Fri 09:00-17:00".
Result<std::string> canonical_working_hours(std::string_view text);

// Reads "7:30", "Mon-Fri 07:30" or "Sat,Sun 9:00,18:00", and gives the form "Mon-Fri 07:30".
Result<std::string> canonical_schedule(std::string_view text);
// The latest of its times that is not after `now`. `schedule` is in the form above.
Time latest_in_schedule(std::string_view schedule, const WallClock& clock, Time now);

struct Interval {
  Time start, end;
};

// The working hours that lie between those times, in order. `hours` is in the form above.
std::vector<Interval> working_intervals(std::string_view hours, const WallClock& clock,
                                        Interval within);

}  // namespace postern
