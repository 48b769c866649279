// The names and definitions of zones are a stranger's.
#include "connectors/ical/worker/zones.hpp"

#include <cctz/time_zone.h>
#include <cctz/zone_info_source.h>
#include <fcntl.h>
#include <ftw.h>
#include <libical/ical.h>
#include <unicode/ucal.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "policy/values/time.hpp"

namespace postern::ical {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view kZoneFolder = "/usr/share/zoneinfo/";
constexpr int kYearsDefined = 20;
constexpr std::size_t kMostKeptDefinitions = 100;

// By name in lower case. The confined process can open no file.
std::map<std::string, std::string>& zone_files() {
  static std::map<std::string, std::string> files;
  return files;
}

int load_zone(const char* path, const struct stat* about, int type, FTW* /*place*/) {
  const auto name = std::string_view(path).substr(std::min(kZoneFolder.size(), strlen(path)));
  if (name == "posix" || name == "right") return FTW_SKIP_SUBTREE;
  const int file = type == FTW_F ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return FTW_CONTINUE;
  std::string bytes(static_cast<std::size_t>(about->st_size), '\0');
  if (read(file, bytes.data(), bytes.size()) == about->st_size && bytes.starts_with("TZif")) {
    zone_files()[lower(name)] = std::move(bytes);
  }
  close(file);
  return FTW_CONTINUE;
}

class LoadedFile : public cctz::ZoneInfoSource {
 public:
  explicit LoadedFile(std::string_view bytes) : rest_(bytes) {}

  std::size_t Read(void* into, std::size_t size) override {
    size = rest_.copy(static_cast<char*>(into), size);
    Skip(size);
    return size;
  }
  int Skip(std::size_t size) override {
    rest_.remove_prefix(std::min(size, rest_.size()));
    return 0;
  }

 private:
  std::string_view rest_;
};

std::string from_windows_name(const std::string& name) {
  const std::u16string wide(name.begin(), name.end());
  std::array<char16_t, 128> found{};
  UErrorCode status = U_ZERO_ERROR;
  const auto size = ucal_getTimeZoneIDForWindowsID(wide.c_str(), -1, nullptr, found.data(),
                                                   found.size(), &status);
  return U_FAILURE(status) != 0 ? "" : std::string(found.begin(), found.begin() + size);
}

// Also finds the name at the end of one like /example.org/2005_1/Europe/Berlin.
Zone::Offsets system_zone(std::string_view name) {
  while (!zone_files().contains(lower(name))) {
    if (!contains(name, '/')) return nullptr;
    name.remove_prefix(name.find('/') + 1);
  }
  cctz::time_zone zone;
  if (!cctz::load_time_zone(lower(name), &zone)) return nullptr;
  return [zone](Moment moment) { return zone.lookup(from_unix(moment)).offset; };
}

// A name such as GMT+0200, UTC-05:30 or GMT+2.
Zone::Offsets fixed_zone(std::string_view name) {
  if (istarts_with(name, "GMT") || istarts_with(name, "UTC")) name.remove_prefix(3);
  if (!name.starts_with('+') && !name.starts_with('-')) return nullptr;
  std::string digits(name.substr(1));
  std::erase(digits, ':');
  const auto number = parse_integer(digits).value_or(-1) * (digits.size() <= 2 ? 100 : 1);
  if (digits.size() > 4 || number < 0 || number > 1400 || number % 100 > 59) return nullptr;
  const auto minutes = static_cast<int>(number / 100 * 60 + number % 100);
  return [offset = minutes * (name.front() == '-' ? -60 : 60)](Moment) { return offset; };
}

// libical takes long to work a zone out, and a calendar's events repeat the same few.
Zone::Offsets defined_zone(const std::string& definition) {
  static std::map<std::string, std::shared_ptr<icaltimezone>> kept;
  if (kept.size() > kMostKeptDefinitions) kept.clear();
  auto& zone = kept[definition];
  if (!zone) {
    auto* component = icalparser_parse_string(definition.c_str());
    std::shared_ptr<icaltimezone> made(icaltimezone_new(),
                                       [](icaltimezone* old) { icaltimezone_free(old, 1); });
    if (component == nullptr || icaltimezone_set_component(made.get(), component) == 0) {
      return nullptr;
    }
    zone = std::move(made);
  }
  return [zone](Moment moment) {
    auto time = icaltime_from_timet_with_zone(moment, 0, nullptr);
    return icaltimezone_get_utc_offset_of_utc_time(zone.get(), &time, nullptr);
  };
}

struct Shift {
  Local local;  // On the clock before it.
  int before, after;

  // The yearly rule that gives this day.
  std::string rule(bool from_end) const {
    const auto date = Date::of(day_of(local));
    const int nth = from_end ? -1 - (date.days_in_month() - date.day) / 7 : 1 + (date.day - 1) / 7;
    return cat("FREQ=YEARLY;BYMONTH=", date.month, ";BYDAY=", nth,
               kWeekdays.at(weekday_of(day_of(local))));
  }
};

std::vector<Shift> shifts_of(const Zone& zone, Moment from) {
  std::vector<Shift> shifts;
  constexpr auto kStep = 7 * kDay;
  for (auto week = from; week < from + kDay * kYearsDefined * 365; week += kStep) {
    const int before = zone.offset(week);
    auto early = week;
    auto late = week + kStep;
    if (zone.offset(late) == before) continue;
    while (late - early > 1) {
      const auto middle = early + (late - early) / 2;
      (zone.offset(middle) == before ? early : late) = middle;
    }
    shifts.push_back({late + before, before, zone.offset(late)});
  }
  return shifts;
}

// The rule that every second shift from that one on follows, if there is one.
std::string yearly_rule(const std::vector<Shift>& shifts, std::size_t first) {
  for (const bool from_end : {true, false}) {
    bool fits = shifts.size() + 2 >= std::size_t{2} * kYearsDefined;
    for (auto i = first; fits && i < shifts.size(); i += 2) {
      fits = shifts[i].rule(from_end) == shifts[first].rule(from_end) &&
             (shifts[i].local - shifts[first].local) % kDay == 0;
    }
    if (fits) return shifts[first].rule(from_end);
  }
  return "";
}

Node observance(const Shift& shift, const std::string& rule) {
  const auto offset = [](int seconds) {
    const int minutes = std::abs(seconds) / 60;
    return cat(seconds < 0 ? '-' : '+', cat(10'000 + minutes / 60 * 100 + minutes % 60).substr(1));
  };
  Node node{shift.after > shift.before ? "daylight" : "standard",
            {Stamp{Stamp::floating, shift.local}.line("dtstart"),
             Line::make("tzoffsetfrom", offset(shift.before)),
             Line::make("tzoffsetto", offset(shift.after))}};
  if (!rule.empty()) node.lines.push_back(Line::make("rrule", rule));
  return node;
}

}  // namespace

Date Date::of(std::int64_t day) {
  const chrono::year_month_day date{chrono::sys_days(chrono::days(day))};
  return {static_cast<int>(date.year()), static_cast<int>(static_cast<unsigned>(date.month())),
          static_cast<int>(static_cast<unsigned>(date.day()))};
}

std::int64_t Date::first_of(std::int64_t year, std::int64_t month) {
  year = std::min<std::int64_t>(year + floor_div(month - 1, 12), 30'000);
  const chrono::sys_days first =
      chrono::year(static_cast<int>(year)) / static_cast<int>(floor_mod(month - 1, 12) + 1) / 1;
  return first.time_since_epoch().count();
}

int Date::days_in_month() const {
  return static_cast<int>(first_of(year, month + 1) - first_of(year, month));
}

void load_zones() {
  nftw(kZoneFolder.data(), load_zone, 8, FTW_ACTIONRETVAL);
  from_windows_name("UTC");
}

Moment Zone::moment(Local local) const {
  const int before = offset(local - kDay);
  const int after = offset(local + kDay);
  const bool is_after =
      before != after && offset(local - before) != before && offset(local - after) == after;
  return local - (is_after ? after : before);
}

Node Zone::definition(const std::string& name, Moment from) const {
  const auto start = Date::first_of(Date::of(day_of(from)).year - 1, 1) * kDay;
  const auto shifts = shifts_of(*this, start);
  const Strings rules{yearly_rule(shifts, 0), yearly_rule(shifts, 1)};
  Node node{"vtimezone", {Line::make("tzid", name)}};
  if (!contains(rules, "")) {
    node.children = {observance(shifts[0], rules[0]), observance(shifts[1], rules[1])};
    return node;
  }
  node.children.push_back(observance({start, offset(start), offset(start)}, ""));
  for (const auto& shift : shifts) node.children.push_back(observance(shift, ""));
  return node;
}

std::string Stamp::value() const {
  auto text = rfc3339(from_unix(local));
  std::erase_if(text, [](char c) { return c == '-' || c == ':'; });
  return text.substr(0, kind == date ? 8 : kind == utc ? 16 : 15);
}

Line Stamp::line(std::string_view name) const {
  auto made = Line::make(name, value());
  if (kind == date) made.set_parameter("value", "DATE");
  const bool plain = tzid.find_first_of(",:;") == std::string::npos;
  if (kind == zoned) made.set_parameter("tzid", plain ? tzid : cat('"', tzid, '"'));
  return made;
}

Zones::Zones(const Node& calendar, const std::string& owners) {
  for (const auto& child : calendar.children) {
    if (child.name != "vtimezone" || child.children.empty()) continue;
    definitions_[child.text("tzid")] = child.bytes();
  }
  floating_ = owners_ = &named(owners.empty() ? "UTC" : owners);
  // No standard has this property, but many feeds mean their times so.
  if (const auto name = calendar.value("x-wr-timezone"); system_zone(name))
    floating_ = &named(name);
}

const Zone& Zones::named(const std::string& tzid) {
  if (const auto found = zones_.find(tzid); found != zones_.end()) return found->second;
  auto offsets = tzid == "UTC" ? [](Moment) { return 0; } : system_zone(tzid);
  if (!offsets) offsets = system_zone(from_windows_name(tzid));
  if (!offsets && definitions_.contains(tzid)) offsets = defined_zone(definitions_[tzid]);
  if (!offsets) offsets = fixed_zone(tzid);
  if (!offsets) throw invalid(cat("Its time zone ", in_quotes(tzid), " is unknown."));
  return zones_.try_emplace(tzid, std::move(offsets)).first->second;
}

Stamp Zones::in_utc(Moment moment) { return {Stamp::utc, moment, &named("UTC")}; }

Stamp Zones::stamp(std::string_view value, const std::string& tzid) {
  const auto time = icaltime_from_string(upper(trim(value)).c_str());
  const auto within = [](int number, int least, int most) {
    return least <= number && number <= most;
  };
  if (!within(time.year, 1, 9999) || !within(time.month, 1, 12) ||
      !within(time.day, 1, Date{time.year, time.month, 1}.days_in_month()) ||
      !within(time.hour, 0, 24) || !within(time.minute, 0, 59) || !within(time.second, 0, 60)) {
    throw invalid(cat(in_quotes(value), " is not a time."));
  }
  const Local local = (Date::first_of(time.year, time.month) + time.day - 1) * kDay +
                      (time.hour * 60L + time.minute) * 60 + time.second;
  if (time.is_date != 0) return {Stamp::date, local, owners_};
  if (icaltime_is_utc(time) != 0) return in_utc(local);
  if (tzid.empty()) return {Stamp::floating, local, floating_};
  return {Stamp::zoned, local, &named(tzid), tzid};
}

}  // namespace postern::ical

// cctz asks this for a zone's file.
cctz_extension::ZoneInfoSourceFactory cctz_extension::zone_info_source_factory =
    [](const std::string& name, const auto& /*usual*/) -> std::unique_ptr<cctz::ZoneInfoSource> {
  return std::make_unique<postern::ical::LoadedFile>(postern::ical::zone_files()[name]);
};
