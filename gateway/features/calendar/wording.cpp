#include "gateway/features/calendar/wording.hpp"

#include <map>

#include "policy/wording.hpp"

namespace postern::calendar {
namespace {

// Of "MO,-1FR". Empty if it is anything else.
std::string weekday_words(std::string_view list) {
  const std::map<std::string_view, std::string_view> days{
      {"MO", "Monday"}, {"TU", "Tuesday"},  {"WE", "Wednesday"}, {"TH", "Thursday"},
      {"FR", "Friday"}, {"SA", "Saturday"}, {"SU", "Sunday"}};
  const std::map<std::string_view, std::string_view> places{{"", ""},
                                                            {"1", "the first "},
                                                            {"2", "the second "},
                                                            {"3", "the third "},
                                                            {"4", "the fourth "},
                                                            {"-1", "the last "}};
  Strings named;
  for (const auto item : split(list, ',')) {
    const auto place = item.substr(0, item.find_first_not_of("-0123456789"));
    const auto day = item.substr(place.size());
    if (!days.contains(day) || !places.contains(place)) return "";
    named.push_back(cat(places.at(place), days.at(day)));
  }
  return policy::listed(named);
}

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
  const std::map<std::string_view, std::string_view> units{{"HOURLY", "hour"},
                                                           {"DAILY", "day"},
                                                           {"WEEKLY", "week"},
                                                           {"MONTHLY", "month"},
                                                           {"YEARLY", "year"}};
  std::string unit, interval, days, end;
  Strings rest;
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
    } else if (key == "BYDAY" && !weekday_words(value).empty()) {
      days = " on " + weekday_words(value);
    } else if (!part.empty() && key != "WKST") {
      rest.emplace_back(part);
    }
  }
  if (unit.empty()) return std::string(rule);
  return cat("Every ", interval.empty() ? unit : cat(interval, ' ', unit, 's'), days,
             rest.empty() ? "" : cat(" (", join(rest, "; "), ')'),
             end.empty() ? ", without end" : end);
}

}  // namespace postern::calendar
