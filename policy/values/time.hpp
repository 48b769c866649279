// Points in time and durations, as text. Nothing here reads a clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "policy/values/result.hpp"

namespace postern {

using Seconds = std::chrono::seconds;
using Time = std::chrono::sys_seconds;

inline Time from_unix(std::int64_t seconds) { return Time(Seconds(seconds)); }
inline std::int64_t to_unix(Time time) { return time.time_since_epoch().count(); }

// "2026-03-10T09:23:00Z"
std::string rfc3339(Time time);
// "Tue, 10 Mar 2026 09:23:00 +0000"
std::string rfc5322(Time time);
// RFC 3339. A date alone is midnight, and a time without an offset is UTC.
Result<Time> parse_time(std::string_view text);

// "30d", "30 days", "12h", "90 minutes", "2 weeks". Positive, and at most 100 years.
Result<Seconds> parse_duration(std::string_view text);
// "30 days", in the largest unit that is exact. parse_duration reads it back.
std::string describe_duration(Seconds duration);

}  // namespace postern
