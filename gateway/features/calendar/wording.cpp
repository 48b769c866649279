#include "gateway/features/calendar/wording.hpp"

#include <map>

#include "policy/wording.hpp"

namespace postern::calendar {
namespace {

// "1" is the first, and "-1" the last.
std::string ordinal(std::string_view number) {
  const auto value =
      parse_integer(number.substr(number.find_first_not_of("+-") == 1 ? 1 : 0)).value_or(0);
  const auto names = split("last first second third fourth fifth", ' ');
  const auto last = value % 100 / 10 == 1 ? 0 : value % 10;
  const auto word = value >= 1 && value < std::ssize(names)
                        ? std::string(names[static_cast<std::size_t>(value)])
                        : cat(value, last == 1   ? "st"
                                     : last == 2 ? "nd"
                                     : last == 3 ? "rd"
                                                 : "th");
  return !number.starts_with('-') ? word : value == 1 ? "last" : word + " to last";
}

std::string weekday_words(std::string_view item) {
  const std::map<std::string_view, std::string_view> days{
      {"MO", "Monday"}, {"TU", "Tuesday"},  {"WE", "Wednesday"}, {"TH", "Thursday"},
      {"FR", "Friday"}, {"SA", "Saturday"}, {"SU", "Sunday"}};
  const auto place = item.substr(0, item.find_first_not_of("+-0123456789"));
  const auto day = days.find(item.substr(place.size()));
  if (day == days.end()) return std::string(item);
  return cat(place.empty() ? "" : cat("the ", ordinal(place), ' '), day->second);
}

std::string month_words(std::string_view item) {
  const auto names = split(
      "January February March April May June July August September October November December", ' ');
  const auto number = parse_integer(item).value_or(0);
  return std::string(number >= 1 && number <= std::ssize(names)
                         ? names[static_cast<std::size_t>(number - 1)]
                         : item);
}

// The BY parts of RFC 5545 section 3.3.10, in the order in which they are said.
struct RulePart {
  std::string_view key, before;
  std::string (*item)(std::string_view);
  std::string_view after;
};
std::string as_written(std::string_view item) { return std::string(item); }
constexpr RulePart kRuleParts[] = {{"BYDAY", " on ", weekday_words, ""},
                                   {"BYMONTHDAY", " on the ", ordinal, " day of the month"},
                                   {"BYYEARDAY", " on the ", ordinal, " day of the year"},
                                   {"BYWEEKNO", " in the ", ordinal, " week"},
                                   {"BYMONTH", " in ", month_words, ""},
                                   {"BYHOUR", " at hour ", as_written, ""},
                                   {"BYMINUTE", " at minute ", as_written, ""},
                                   {"BYSECOND", " at second ", as_written, ""},
                                   {"BYSETPOS", ", but only the ", ordinal, " of those"}};

std::string until_words(const WallClock& clock, std::string_view value) {
  if (value.size() < 8) return "";
  const auto time =
      clock.parse(cat(value.substr(0, 4), '-', value.substr(4, 2), '-', value.substr(6, 2),
                      value.size() < 15 ? "" : cat(value.substr(8, 5), value.substr(15))));
  return time ? day_words(clock, to_unix(*time)) : "";
}

}  // namespace

std::string day_words(const WallClock& clock, ical::Moment moment) {
  auto text = clock.format("%a %e %b %Y", from_unix(moment));
  if (const auto gap = text.find("  "); gap != std::string::npos) text.erase(gap, 1);
  return text;
}

std::string clock_words(const WallClock& clock, const ical::Occurrence& at) {
  return cat(clock.format("%H:%M", from_unix(at.start)), "–",
             clock.format("%H:%M", from_unix(at.end)));
}

std::string when_words(const WallClock& clock, const ical::Occurrence& at, bool all_day) {
  const auto first = day_words(clock, at.start);
  if (first == day_words(clock, std::max(at.start, at.end - 1))) {
    return cat(first, ", ", all_day ? "all day" : clock_words(clock, at));
  }
  if (all_day) return cat(first, " to ", day_words(clock, at.end - 1), ", all day");
  return cat(first, clock.format(", %H:%M to ", from_unix(at.start)), day_words(clock, at.end),
             clock.format(", %H:%M", from_unix(at.end)));
}

std::string rule_words(const WallClock& clock, std::string_view rule) {
  const std::map<std::string_view, std::string_view> units{
      {"SECONDLY", "second"}, {"MINUTELY", "minute"}, {"HOURLY", "hour"}, {"DAILY", "day"},
      {"WEEKLY", "week"},     {"MONTHLY", "month"},   {"YEARLY", "year"}};
  std::string unit, interval, days, end;
  Strings rest;
  std::map<std::string_view, std::string_view> lists;
  for (const auto part : split(rule, ';')) {
    const auto key = split(part, '=').front();
    const auto value = split(part, '=').back();
    if (key == "FREQ" && units.contains(value)) {
      unit = units.at(value);
    } else if (key == "INTERVAL") {
      interval = value == "1" ? "" : value;
    } else if (key == "COUNT") {
      end += cat(", ", counted(parse_integer(value).value_or(0), "time"));
    } else if (key == "UNTIL") {
      end += cat(", until ", until_words(clock, value));
    } else if (std::ranges::find(kRuleParts, key, &RulePart::key) != std::end(kRuleParts)) {
      lists[key] = value;
    } else if (!part.empty() && key != "WKST") {
      rest.emplace_back(part);
    }
  }
  if (unit.empty()) return std::string(rule);
  for (const auto& part : kRuleParts) {
    if (!lists.contains(part.key)) continue;
    days += cat(part.before, policy::listed(mapped(split(lists[part.key], ','), part.item)),
                part.after);
  }
  return cat("Every ", interval.empty() ? unit : cat(interval, ' ', unit, 's'), days,
             rest.empty() ? "" : cat(" (", join(rest, "; "), ')'),
             end.empty() ? ", without end" : end);
}

std::string reminder_words(std::int64_t minutes) {
  if (minutes == 0) return "At the start";
  const auto lead = minutes % 1440 == 0 ? counted(minutes / 1440, "day")
                    : minutes % 60 == 0 ? counted(minutes / 60, "hour")
                                        : counted(minutes, "minute");
  return lead + " before";
}

}  // namespace postern::calendar
