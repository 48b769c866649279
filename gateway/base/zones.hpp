// IANA time zones, from the system's database.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policy/values/time.hpp"

namespace postern {

bool is_time_zone(const std::string& name);
// Those that people live in, and UTC, in the order of the alphabet.
std::vector<std::string> time_zones();
// The machine's own zone, or "UTC".
std::string system_time_zone();
// Seconds east of UTC at that time. An unknown zone is UTC.
int utc_offset(const std::string& zone, Time time);

// The owner's wall clock. A local time is counted as if it were UTC.
class WallClock {
 public:
  explicit WallClock(const std::string& zone);

  Time local(Time time) const;
  // A repeated time means its first pass, and a skipped one takes the offset before the gap.
  Time time(Time local) const;
  // The start of the day that lies so many days after that time's.
  Time midnight(Time time, int days_later = 0) const;
  // By strftime's rules.
  std::string format(const char* pattern, Time time) const;
  // RFC 3339 with the zone's offset, and its date alone.
  std::string rfc3339(Time time) const;
  std::string date(Time time) const { return rfc3339(time).substr(0, 10); }
  // As parse_time, but a date or a time without an offset is on this clock.
  Result<Time> parse(std::string_view text) const;

 private:
  struct Zone;
  std::shared_ptr<const Zone> zone_;
};

// "Tue 10 Mar 2026, 14:05", on the clock of that zone.
std::string moment_words(const std::string& zone, Time time);

}  // namespace postern
