// IANA time zones, from the system's database.
#pragma once

#include <string>

#include "policy/values/time.hpp"

namespace postern {

bool is_time_zone(const std::string& name);
// The machine's own zone, or "UTC".
std::string system_time_zone();
// Seconds east of UTC at that time. An unknown zone is UTC.
int utc_offset(const std::string& zone, Time time);

}  // namespace postern
