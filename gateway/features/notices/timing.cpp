#include "gateway/features/notices/timing.hpp"

#include <set>

#include "gateway/base/hours.hpp"

namespace postern {
namespace {

constexpr Seconds kLongestRetry = std::chrono::hours(1);

// "HH:MM", written as in working hours. Midnight is 00:00.
std::optional<std::string> clock_time(std::string_view text) {
  if (trim(text) == "24" || trim(text) == "24:00") return "00:00";
  const auto hours = canonical_working_hours(cat("Mon-Fri ", text, "-24"));
  return hours ? std::optional(hours->substr(8, 5)) : std::nullopt;
}

}  // namespace

Result<std::string> canonical_quiet_hours(std::string_view text) {
  if (trim(text).empty() || iequals(trim(text), "off")) return std::string();
  const auto ends = split(text, '-');
  const auto from = clock_time(ends.front());
  const auto until = clock_time(ends.back());
  if (ends.size() != 2 || !from || !until || *from == *until) {
    return invalid(cat(in_quotes(text), " is not quiet hours. Write them like 22:00-07:00, or ",
                       "\"off\" for none."));
  }
  return cat(*from, '-', *until);
}

Result<Seconds> notice_span(std::string_view text) {
  auto span = parse_duration(text);
  if (!span || *span <= std::chrono::days(1)) return span;
  return invalid("A notice can wait a day at most. Choose a shorter time.");
}

bool is_quiet(std::string_view quiet_hours, const std::string& zone, Time time) {
  if (quiet_hours.empty()) return false;
  const auto clock = rfc3339(time + Seconds(utc_offset(zone, time))).substr(11, 5);
  const auto from = quiet_hours.substr(0, 5);
  const auto until = quiet_hours.substr(6);
  return from < until ? from <= clock && clock < until : from <= clock || clock < until;
}

std::optional<Time> notice_due(const Channel& channel, const std::vector<Concern>& open,
                               const NoticeTimes& times, Seconds first_retry) {
  const std::set<std::string_view> told(channel.told.begin(), channel.told.end());
  auto first = Time::max();
  for (const auto& concern : open) {
    if (!told.contains(concern.key)) first = std::min(first, concern.since);
  }
  if (first == Time::max() || channel.gone) return std::nullopt;
  auto due = first + times.gather;
  if (channel.arrived) due = std::max(due, *channel.arrived + times.every);
  if (channel.tried && channel.failures > 0) {
    const auto doublings = std::min<std::int64_t>(channel.failures - 1, 12);
    due = std::max(due, *channel.tried + std::min(first_retry * (1 << doublings), kLongestRetry));
  }
  return due;
}

}  // namespace postern
