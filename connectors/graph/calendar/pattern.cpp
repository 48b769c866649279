// Where a month lacks the day, Outlook takes its last one, and an RRULE skips that month.
#include <array>
#include <chrono>
#include <map>
#include <set>

#include "connectors/graph/calendar/request.hpp"

namespace postern::connectors::graph {
namespace {

namespace chrono = std::chrono;

using Names = std::array<std::string_view, 7>;
constexpr Names kDays{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};
constexpr Names kCodes{"SU", "MO", "TU", "WE", "TH", "FR", "SA"};
constexpr std::array<std::string_view, 5> kIndexes{"first", "second", "third", "fourth", "last"};
constexpr std::array<std::string_view, 5> kPlaces{"1", "2", "3", "4", "-1"};
constexpr std::int64_t kLongestMonth = 31, kShortestMonth = 28;
constexpr std::int64_t kMostInterval = 99, kMostCount = 999;

// Empty if `from` lacks it.
template <class List>
std::string translated(std::string_view name, const List& from, const List& to) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (iequals(from[i], name)) return std::string(to[i]);
  }
  return "";
}

// The last day that the month has in every year. Month 0 is any.
std::int64_t surely_has(std::int64_t month) {
  if (month == 0) return kShortestMonth;
  const auto last = chrono::year(2001) / static_cast<int>(month) / chrono::last;
  return static_cast<unsigned>(last.day());
}

std::string month_day_part(std::int64_t day, std::int64_t month) {
  if (day <= surely_has(month)) return cat(";BYMONTHDAY=", day);
  if (day == kLongestMonth || month != 0) return ";BYMONTHDAY=-1";
  return cat(";BYMONTHDAY=28,29", day == 30 ? ",30" : "", ";BYSETPOS=-1");
}

std::string days_part(const json::object& pattern, std::string_view type, std::int64_t month) {
  if (type.starts_with("absolute")) {
    const auto day = integer_at(pattern, "dayOfMonth").value_or(0);
    return day < 1 || day > kLongestMonth ? "" : month_day_part(day, month);
  }
  auto days = strings_at(pattern, "daysOfWeek");
  for (auto& day : days) day = translated(day, kDays, kCodes);
  if (days.empty() || contains(days, "")) return "";
  if (type == "weekly") return ";BYDAY=" + join(days, ",");
  const auto place =
      translated(optional_text(pattern, "index").value_or("first"), kIndexes, kPlaces);
  if (place.empty()) return "";
  return days.size() == 1 ? cat(";BYDAY=", place, days.front())
                          : cat(";BYDAY=", join(days, ","), ";BYSETPOS=", place);
}

Error no_pattern(std::string_view why) {
  return invalid(cat("`recurrence`: Outlook has no such pattern. ", why,
                     " It can repeat daily, on days of the week, or on one day of a month or year "
                     "(like BYMONTHDAY=15, BYMONTHDAY=-1 or BYDAY=2TU)."));
}

// Each part of the rule is taken once. One that is left over has no place in a pattern.
class PatternMaker {
 public:
  explicit PatternMaker(const ical::Event& series)
      : series_(series), day_(chrono::floor<chrono::days>(from_unix(series.form.start))) {
    for (const auto part : split(series.rule, ';')) {
      const auto sides = split(part, '=');
      if (!part.empty()) parts_[std::string(sides.front())] = sides.back();
    }
  }

  json::object make() {
    const auto frequency = take("FREQ");
    const auto week_start = take("WKST");
    const auto interval = parse_integer(take("INTERVAL")).value_or(1);
    if (interval > (frequency == "DAILY" ? kMostCount : kMostInterval)) {
      throw no_pattern("Its INTERVAL is too long.");
    }
    pattern_["interval"] = interval;
    if (frequency == "WEEKLY" || (frequency == "DAILY" && interval == 1 && has("BYDAY"))) {
      pattern_["type"] = "weekly";
      const auto own = kCodes.at(chrono::weekday(day_).c_encoding());
      set_days(has("BYDAY") ? take("BYDAY") : std::string(own));
      pattern_["firstDayOfWeek"] =
          translated(week_start.empty() ? "MO" : week_start, kCodes, kDays);
    } else if (frequency == "DAILY") {
      pattern_["type"] = "daily";
    } else if (frequency == "MONTHLY") {
      set_day_of_month("Monthly", 0);
    } else if (frequency == "YEARLY") {
      const auto month = static_cast<unsigned>(chrono::year_month_day(day_).month());
      const bool in_all = !has("BYMONTH") && (has("BYDAY") || has("BYMONTHDAY"));
      if (in_all || parse_integer(has("BYMONTH") ? take("BYMONTH") : cat(month)) != month) {
        throw no_pattern("A yearly one needs exactly one BYMONTH.");
      }
      pattern_["month"] = month;
      set_day_of_month("Yearly", month);
    } else {
      throw no_pattern("It repeats too often.");
    }
    auto limits = range();
    if (!parts_.empty()) throw no_pattern(cat("It cannot use ", parts_.begin()->first, " here."));
    return {{"pattern", pattern_}, {"range", std::move(limits)}};
  }

 private:
  bool has(const std::string& key) const { return parts_.contains(key); }
  std::string take(const std::string& key) {
    auto part = parts_.extract(key);
    return part ? std::move(part.mapped()) : "";
  }

  std::set<std::string> set_days(std::string_view codes) {
    std::set<std::string> days;
    for (const auto code : split(codes, ',')) days.insert(translated(code, kCodes, kDays));
    if (days.contains("")) throw no_pattern("It cannot use that BYDAY.");
    pattern_["daysOfWeek"] = to_array({days.begin(), days.end()});
    return days;
  }

  void set_day_of_month(std::string_view unit, std::int64_t month) {
    pattern_["type"] = cat(has("BYDAY") ? "relative" : "absolute", unit);
    if (has("BYDAY")) return set_weekday_of_month();
    const auto own = static_cast<unsigned>(chrono::year_month_day(day_).day());
    auto wanted = cat(";BYMONTHDAY=", has("BYMONTHDAY") ? take("BYMONTHDAY") : cat(own));
    if (has("BYSETPOS")) wanted += ";BYSETPOS=" + take("BYSETPOS");
    for (std::int64_t day = 1; day <= kLongestMonth; ++day) {
      if (month_day_part(day, month) != wanted) continue;
      pattern_["dayOfMonth"] = day;
      return;
    }
    throw no_pattern("It takes one day of the month, and skips no month that lacks it.");
  }

  void set_weekday_of_month() {
    auto given = take("BYDAY");
    std::erase(given, '+');
    const auto digits = std::min(given.find_first_not_of("-0123456789"), given.size());
    const auto place = parse_integer(digits > 0 ? given.substr(0, digits) : take("BYSETPOS"));
    const auto index = translated(cat(place.value_or(0)), kPlaces, kIndexes);
    const auto days = set_days(given.substr(digits));
    // Of several days, it knows only "day", "weekday" and "weekend day".
    const auto weekend = days.count("saturday") + days.count("sunday");
    const bool named = days.size() == kDays.size() || (days.size() == 5 && weekend == 0) ||
                       (days.size() == 2 && weekend == 2);
    if (index.empty() || (days.size() > 1 && (digits > 0 || !named))) {
      throw no_pattern("It cannot use that BYDAY.");
    }
    pattern_["index"] = index;
  }

  json::object range() {
    const auto date = [](Time time) { return rfc3339(time).substr(0, 10); };
    json::object made{{"type", "noEnd"}, {"startDate", date(day_)}};
    const auto& form = series_.form;
    if (!series_.all_day) made["recurrenceTimeZone"] = form.zone.empty() ? "UTC" : form.zone;
    take("UNTIL");
    if (form.until) {
      made["type"] = "endDate";
      made["endDate"] = date(day_ + Seconds(*form.until - form.start));
    } else if (const auto count = parse_integer(take("COUNT"))) {
      if (*count > kMostCount) throw no_pattern("Its COUNT is too high; give UNTIL instead.");
      made["type"] = "numbered";
      made["numberOfOccurrences"] = *count;
    }
    return made;
  }

  const ical::Event& series_;
  chrono::sys_days day_;  // Of its start.
  std::map<std::string, std::string> parts_;
  json::object pattern_;
};

}  // namespace

std::string rule_of(const json::object& recurrence) {
  const auto& pattern = object_at(recurrence, "pattern");
  const auto type = text_at(pattern, "type");
  const bool yearly = type == "absoluteYearly" || type == "relativeYearly";
  const bool monthly = type == "absoluteMonthly" || type == "relativeMonthly";
  const auto interval = integer_at(pattern, "interval").value_or(0);
  const auto month = yearly ? integer_at(pattern, "month").value_or(0) : 0;
  if (interval < 1 || (yearly && (month < 1 || month > 12))) return "";
  std::string rule = "FREQ=DAILY";
  if (type != "daily") {
    const auto days = days_part(pattern, type, month);
    if (days.empty() || (!yearly && !monthly && type != "weekly")) return "";
    rule = yearly ? cat("FREQ=YEARLY;BYMONTH=", month) : monthly ? "FREQ=MONTHLY" : "FREQ=WEEKLY";
    rule += days;
  }
  if (interval > 1) rule += cat(";INTERVAL=", interval);
  if (interval > 1 && type == "weekly") {
    const auto first = translated(text_at(pattern, "firstDayOfWeek"), kDays, kCodes);
    rule += cat(";WKST=", first.empty() ? "SU" : first);
  }
  const auto& range = object_at(recurrence, "range");
  const auto end = text_at(range, "type");
  const auto count = integer_at(range, "numberOfOccurrences").value_or(0);
  if (end == "numbered" && count > 0) return cat(rule, ";COUNT=", count);
  if (const auto last = parse_time(text_at(range, "endDate")); last && end == "endDate") {
    auto date = rfc3339(*last).substr(0, 10);
    std::erase(date, '-');
    return cat(rule, ";UNTIL=", date);
  }
  return end == "noEnd" ? rule : "";
}

json::object recurrence_of(const ical::Event& series) { return PatternMaker(series).make(); }

}  // namespace postern::connectors::graph
