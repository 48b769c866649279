// Time zones, and times as iCalendar writes them.
#pragma once

#include <array>
#include <chrono>
#include <map>

#include "connectors/ical/worker/document.hpp"

namespace postern::ical {

// A time on a wall clock, counted as if that were UTC.
using Local = std::int64_t;

constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0); }
constexpr std::int64_t floor_mod(std::int64_t a, std::int64_t b) { return a - floor_div(a, b) * b; }
// Days count from 1970, and weekdays from Sunday.
constexpr std::int64_t day_of(Local local) { return floor_div(local, kDay); }
constexpr int weekday_of(std::int64_t day) { return static_cast<int>(floor_mod(day + 4, 7)); }
constexpr std::array<std::string_view, 7> kWeekdays = {"SU", "MO", "TU", "WE", "TH", "FR", "SA"};

struct Date {
  int year, month, day;

  static Date of(std::int64_t day);
  // The month may lie beyond its year.
  static std::int64_t first_of(std::int64_t year, std::int64_t month);
  int days_in_month() const;
};

// Reads the system's zones. Call it before the process is confined.
void load_zones();

class Zone {
 public:
  using Offsets = std::function<int(Moment)>;
  explicit Zone(Offsets offsets) : offset(std::move(offsets)) {}

  Local local(Moment moment) const { return moment + offset(moment); }
  // RFC 5545 section 3.3.5: a repeated time means its first occurrence, and a skipped one takes the
  // offset from before the gap.
  Moment moment(Local local) const;
  // A VTIMEZONE that is right from the year before that time on.
  Node definition(const std::string& name, Moment from) const;

  const Offsets offset;
};

// The value of a DTSTART, an EXDATE or the like.
struct Stamp {
  enum Kind { date, floating, utc, zoned };
  Kind kind = utc;
  Local local = 0;
  const Zone* zone = nullptr;  // For a date, and most floating times, the owner's.
  std::string tzid;

  Moment moment() const { return zone->moment(local); }
  Key key() const { return kind == zoned ? moment() : local; }
  // Another time of the same kind and zone.
  Stamp at(Local other) const { return {kind, other, zone, tzid}; }
  std::string value() const;
  Line line(std::string_view name) const;
};

// The zones that one object can name. The functions throw `invalid`.
class Zones {
 public:
  Zones(const Node& calendar, const std::string& owners);

  // By its IANA name, else by its Windows name, else as the object defines it, else by the offset
  // that it names.
  const Zone& named(const std::string& tzid);
  const Zone& owners() const { return *owners_; }
  Stamp in_utc(Moment moment);
  Stamp stamp(std::string_view value, const std::string& tzid);
  Stamp stamp(const Line& line) { return stamp(line.value, line.parameter("tzid")); }

 private:
  std::map<std::string, std::string> definitions_;
  std::map<std::string, Zone> zones_;
  const Zone* owners_;
  const Zone* floating_;
};

}  // namespace postern::ical
