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

std::vector<Interval> working_intervals(std::string_view hours, const WallClock& clock,
                                        Interval within) {
  namespace chrono = std::chrono;
  const auto text = canonical_working_hours(hours).value();
  const auto weekday_at = [&](std::size_t place) {
    const auto found = std::string_view("SunMonTueWedThuFriSat").find(text.substr(place, 3));
    return chrono::weekday(static_cast<unsigned>(found / 3));
  };
  const auto clock_at = [&](std::size_t place) {
    return chrono::hours(parse_integer(text.substr(place, 2)).value()) +
           chrono::minutes(parse_integer(text.substr(place + 3, 2)).value());
  };
  const auto first = weekday_at(0);
  std::vector<Interval> found;
  for (auto day = chrono::floor<chrono::days>(clock.local(within.start));
       day <= clock.local(within.end); day += chrono::days(1)) {
    if (chrono::weekday(day) - first > weekday_at(4) - first) continue;
    const Interval work{std::max(clock.time(day + clock_at(8)), within.start),
                        std::min(clock.time(day + clock_at(14)), within.end)};
    if (work.start >= work.end) continue;
    if (found.empty() || found.back().end != work.start) found.push_back(work);
    found.back().end = work.end;
  }
  return found;
}

}  // namespace postern
