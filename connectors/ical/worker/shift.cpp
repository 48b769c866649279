// Changes to the dates of a whole series. Each throws `invalid`.
#include "connectors/ical/worker/series.hpp"

namespace postern::ical {
namespace {

// Rewrites each RDATE and EXDATE value, or drops it. A period keeps its length.
void change_dates(Node& master, const Series& series, Zones& zones,
                  const std::function<std::optional<Stamp>(const Stamp&)>& change) {
  std::vector<Line> lines;
  for (const auto& line : master.lines) {
    if (line.name != "rdate" && line.name != "exdate") {
      lines.push_back(line);
      continue;
    }
    for (const auto value : split(line.value, ',')) {
      if (trim(value).empty()) continue;
      const auto ends = split(value, '/');
      const auto tzid = line.parameter("tzid");
      const auto old = series.original(zones.stamp(ends.front(), tzid));
      const auto changed = change(old);
      if (!changed) continue;
      auto& made = lines.emplace_back(changed->line(line.name));
      if (ends.size() == 1) continue;
      made.set_parameter("value", "PERIOD");
      made.value += contains(ends[1], 'P')
                        ? cat('/', ends[1])
                        : cat("/PT", zones.stamp(ends[1], tzid).moment() - old.moment(), 'S');
    }
  }
  master.lines = std::move(lines);
}

// RFC 5545 section 3.3.10: a date or floating like the start, and otherwise in UTC.
std::string until_value(const Stamp& last) {
  return last.kind == Stamp::zoned ? Stamp{Stamp::utc, last.moment()}.value() : last.value();
}

std::string later_weekdays(std::string_view list, std::int64_t days) {
  Strings moved;
  for (const auto name : split(list, ',')) {
    const auto day = std::ranges::find(kWeekdays, name) - kWeekdays.begin();
    moved.emplace_back(kWeekdays.at(floor_mod(day + days, 7)));
  }
  return join(moved, ",");
}

std::string shifted_rule(std::string rule, const Stamp& start, Zones& zones, std::int64_t seconds) {
  const auto days = day_of(start.local + seconds) - day_of(start.local);
  const auto has = [&](std::string_view key) { return !Rule::part(rule, key).empty(); };
  const bool weekly = Rule::part(rule, "FREQ") == "WEEKLY";
  const bool fixed_days = has("BYMONTH") || has("BYMONTHDAY") || has("BYYEARDAY") ||
                          has("BYWEEKNO") || has("BYSETPOS") || (has("BYDAY") && !weekly);
  const bool fixed_times = has("BYHOUR") || has("BYMINUTE") || has("BYSECOND");
  if ((days != 0 && fixed_days) || (seconds % kDay != 0 && fixed_times)) {
    throw invalid(cat("The series repeats by ", in_quotes(rule), ", which does not allow for that ",
                      "move. Give the new `recurrence` too, or use the scope \"this\"."));
  }
  if (days % 7 != 0 && has("BYDAY")) {
    rule = Rule::with_part(rule, "BYDAY", later_weekdays(Rule::part(rule, "BYDAY"), days));
    if (has("INTERVAL")) {
      const auto first = has("WKST") ? Rule::part(rule, "WKST") : "MO";
      rule = Rule::with_part(rule, "WKST", later_weekdays(first, days));
    }
  }
  if (!has("UNTIL")) return rule;
  const auto last = last_allowed(zones.stamp(Rule::part(rule, "UNTIL"), ""), start);
  return Rule::with_part(rule, "UNTIL", until_value(last.at(last.local + seconds)));
}

}  // namespace

Stamp last_allowed(const Stamp& until, const Stamp& start) {
  if (until.kind == Stamp::date) return start.at(until.local + kDay - 1);
  const bool convert = until.kind == Stamp::utc && start.kind == Stamp::zoned;
  return start.at(convert ? start.zone->local(until.local) : until.local);
}

void shift_dates(Node& master, const Series& series, Zones& zones, std::int64_t seconds,
                 bool with_rule) {
  const auto start = series.span_of(*series.master()).start;
  change_dates(master, series, zones, [&](const Stamp& at) { return at.at(at.local + seconds); });
  for (auto& line : master.lines) {
    if (line.name == "exrule" || (with_rule && line.name == "rrule")) {
      line.value = shifted_rule(line.value, start, zones, seconds);
    }
  }
}

Node ending_before(const Series& series, Zones& zones, const Stamp& first) {
  auto master = *series.master();
  const auto start = series.span_of(master).start;
  change_dates(master, series, zones, [&](const Stamp& at) {
    return at.key() < first.key() ? std::optional(at) : std::nullopt;
  });
  for (auto& line : master.lines) {
    if (line.name != "rrule") continue;
    bool reaches = false;
    Rule(line.value, start).walk(first.local, kLatest, [&](Local) { return !(reaches = true); });
    if (!reaches) continue;
    line.value = Rule::with_part(Rule::with_part(line.value, "COUNT", ""), "UNTIL",
                                 until_value(first.at(first.local - 1)));
  }
  return master;
}

Node starting_with(const Series& series, Zones& zones, const Stamp& first) {
  auto master = *series.master();
  const auto span = series.span_of(master);
  change_dates(master, series, zones, [&](const Stamp& at) {
    return at.key() > first.key() ? std::optional(at) : std::nullopt;
  });
  for (auto& line : master.lines) {
    if (line.name != "rrule") continue;
    const Rule rule(line.value, span.start);
    if (!rule.gives(first.local)) {
      throw invalid("This occurrence was added to the series, which cannot be split there.");
    }
    if (rule.count() == 0) continue;
    auto left = rule.count() - 1;
    rule.walk(span.start.local + 1, first.local - 1, [&](Local) { return --left > 0; });
    line.value = Rule::with_part(line.value, "COUNT", cat(left));
  }
  span.at(first.local).write(master);
  return master;
}

std::string stored_rule(std::string_view given, const Stamp& start, Zones& zones) {
  constexpr std::string_view kName = "RRULE:";
  auto rule = upper(trim(given));
  if (rule.starts_with(kName)) rule.erase(0, kName.size());
  const auto refusal = [&](std::string_view why) {
    return invalid(cat("`recurrence`: ", why, " Write it like FREQ=WEEKLY;BYDAY=MO;COUNT=10."));
  };
  if (rule.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789=;,+-") != std::string::npos) {
    throw refusal("It must be one RRULE and nothing else.");
  }
  const auto frequency = Rule::part(rule, "FREQ");
  if (frequency == "SECONDLY" || frequency == "MINUTELY") throw refusal("It repeats too often.");
  const auto until = Rule::part(rule, "UNTIL");
  if (!until.empty() && !Rule::part(rule, "COUNT").empty()) {
    throw refusal("It can have COUNT or UNTIL, not both.");
  }
  bool fits = false;
  try {
    const auto last = until.empty() ? start : last_allowed(zones.stamp(until, ""), start);
    rule = Rule::with_part(rule, "UNTIL", until.empty() ? "" : until_value(last));
    fits = last.local >= start.local && Rule(rule, start).gives(start.local);
  } catch (const Error& error) {
    throw refusal(error.what());
  }
  if (!fits) {
    throw invalid(
        "The series' first start is not one of the times of `recurrence`. Start on one that is; "
        "to change a series from now on, use the scope \"following\".");
  }
  return rule;
}

}  // namespace postern::ical
