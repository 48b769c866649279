#include "gateway/base/hours.hpp"

#include "policy/values/text.hpp"

namespace postern {
namespace {

std::optional<std::string> day_named(std::string_view text) {
  for (const std::string_view day :
       {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}) {
    if (text.size() >= 3 && istarts_with(day, text)) return std::string(day.substr(0, 3));
  }
  return std::nullopt;
}

// "HH:MM"
std::optional<std::string> time_of_day(std::string_view text) {
  const auto parts = split(text, ':');
  const auto hour = parse_integer(parts.front()).value_or(-1);
  const auto minute = parts.size() == 2 ? parse_integer(parts.back()).value_or(-1) : 0;
  if (parts.size() > 2 || hour < 0 || hour > 24 || minute < 0 || minute > (hour < 24 ? 59 : 0)) {
    return std::nullopt;
  }
  return cat(hour / 10, hour % 10, ':', minute / 10, minute % 10);
}

// Both ends of "A-B".
std::optional<std::pair<std::string, std::string>> range_of(
    std::string_view text, std::optional<std::string> (*read)(std::string_view)) {
  const auto ends = split(text, '-');
  const auto first = read(trim(ends.front()));
  const auto last = read(trim(ends.back()));
  if (ends.size() != 2 || !first || !last) return std::nullopt;
  return std::pair(*first, *last);
}

std::chrono::weekday weekday_of(std::string_view name) {
  return std::chrono::weekday(
      static_cast<unsigned>(std::string_view("SunMonTueWedThuFriSat").find(name.substr(0, 3)) / 3));
}

Seconds since_midnight(std::string_view time) {
  return std::chrono::hours(parse_integer(time.substr(0, 2)).value()) +
         std::chrono::minutes(parse_integer(time.substr(3, 2)).value());
}

// `days` is "Mon" or "Mon-Fri".
bool is_among(std::chrono::weekday day, std::string_view days) {
  const auto first = weekday_of(days);
  return day - first <= weekday_of(days.substr(days.size() - 3)) - first;
}

}  // namespace

Result<std::string> canonical_working_hours(std::string_view text) {
  const auto digits = std::min(text.find_first_of("0123456789"), text.size());
  const auto named = trim(text.substr(0, digits));
  const auto days = range_of(named.empty() ? "Mon-Fri" : named, day_named);
  const auto hours = range_of(text.substr(digits), time_of_day);
  if (!days || !hours || hours->first >= hours->second) {
    return invalid(cat(in_quotes(text), " is not working hours. Write them like 09:00-17:00, or ",
                       "with days like \"Sun-Thu 08:30-16:30\"."));
  }
  return cat(days->first, '-', days->second, ' ', hours->first, '-', hours->second);
}

Result<std::string> canonical_schedule(std::string_view text) {
  const auto digits = std::min(text.find_first_of("0123456789"), text.size());
  const auto named = trim(text.substr(0, digits));
  Strings days, times;
  for (const auto part : split(named.empty() || iequals(named, "daily") ? "Mon-Sun" : named, ',')) {
    const auto range = range_of(part, day_named);
    days.push_back(range ? cat(range->first, '-', range->second)
                         : day_named(trim(part)).value_or(""));
  }
  for (const auto part : split(text.substr(digits), ','))
    times.push_back(time_of_day(trim(part)).value_or(""));
  if (times.empty() || contains(days, "") || contains(times, "") || contains(times, "24:00")) {
    return invalid(cat(in_quotes(text),
                       " is no schedule. Write it on the 24-hour clock, like 07:30, ",
                       R"("Mon-Fri 07:30" or "Sat,Sun 09:00,18:00".)"));
  }
  return cat(join(days, ","), ' ', join(times, ","));
}

Time latest_in_schedule(std::string_view schedule, const WallClock& clock, Time now) {
  namespace chrono = std::chrono;
  const auto parts = split(schedule, ' ');
  const auto today = chrono::floor<chrono::days>(clock.local(now));
  Time latest;
  for (auto day = today - chrono::days(7); day <= today; day += chrono::days(1)) {
    const auto has_it = [&](std::string_view days) { return is_among(chrono::weekday(day), days); };
    if (std::ranges::none_of(split(parts.front(), ','), has_it)) continue;
    for (const auto time : split(parts.back(), ',')) {
      if (const auto at = clock.time(day + since_midnight(time)); at <= now)
        latest = std::max(latest, at);
    }
  }
  return latest;
}

std::vector<Interval> working_intervals(std::string_view hours, const WallClock& clock,
                                        Interval within) {
  namespace chrono = std::chrono;
  const auto text = canonical_working_hours(hours).value();
  std::vector<Interval> found;
  for (auto day = chrono::floor<chrono::days>(clock.local(within.start));
       day <= clock.local(within.end); day += chrono::days(1)) {
    if (!is_among(chrono::weekday(day), text.substr(0, 7))) continue;
    const Interval work{std::max(clock.time(day + since_midnight(text.substr(8))), within.start),
                        std::min(clock.time(day + since_midnight(text.substr(14))), within.end)};
    if (work.start >= work.end) continue;
    if (found.empty() || found.back().end != work.start) found.push_back(work);
    found.back().end = work.end;
  }
  return found;
}

}  // namespace postern
