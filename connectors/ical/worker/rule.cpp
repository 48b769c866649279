// The rule is a stranger's, and may match every second or never.
#include "connectors/ical/worker/rule.hpp"

#include <libical/ical.h>

#include <cstdlib>
#include <span>

namespace postern::ical {
namespace {

constexpr std::int64_t kMostSteps = 500'000;
constexpr std::int64_t kWeek = 7 * kDay;

std::vector<std::int64_t> numbers_of(std::span<const short> list) {
  std::vector<std::int64_t> numbers;
  for (const short number : list) {
    if (number == ICAL_RECURRENCE_ARRAY_MAX) break;
    if (!contains(numbers, number)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

// Whether the list is empty, or names that place among so many, from the start or from the end.
bool names(const std::vector<std::int64_t>& list, std::int64_t place, std::int64_t size = 0) {
  return list.empty() || contains(list, place) || (size > 0 && contains(list, place - size - 1));
}

struct PlaceInYear {
  explicit PlaceInYear(std::int64_t day) {
    const int year = Date::of(day).year;
    place = day - Date::first_of(year, 1) + 1;
    size = Date::first_of(year + 1, 1) - Date::first_of(year, 1);
  }
  std::int64_t place, size;
};

}  // namespace

std::string Rule::part(std::string_view text, std::string_view key) {
  for (const auto piece : split(text, ';')) {
    if (istarts_with(piece, cat(key, '='))) return upper(piece.substr(key.size() + 1));
  }
  return "";
}

std::string Rule::with_part(std::string_view text, std::string_view key, std::string_view value) {
  Strings pieces;
  for (const auto piece : split(trim(text), ';')) {
    if (!piece.empty() && !istarts_with(piece, cat(key, '='))) pieces.push_back(upper(piece));
  }
  if (!value.empty()) pieces.push_back(cat(key, '=', value));
  return join(pieces, ";");
}

Rule::Rule(std::string_view text, const Stamp& start) : start_(start) {
  // libical refuses COUNT beside UNTIL, which some programs write. Here both hold.
  const auto read = icalrecurrencetype_from_string(with_part(text, "COUNT", "").c_str());
  const bool gregorian =
      read.rscale == nullptr || (iequals(read.rscale, "gregorian") && read.skip == ICAL_SKIP_OMIT);
  icalmemory_free_buffer(read.rscale);
  const auto count = part(text, "COUNT");
  const auto interval = part(text, "INTERVAL");
  count_ = parse_integer(count).value_or(0);
  interval_ = interval.empty() ? 1 : parse_integer(interval).value_or(0);
  if (read.freq > ICAL_YEARLY_RECURRENCE || (!count.empty() && count_ < 1) || interval_ < 1 ||
      interval_ > INT32_MAX) {
    throw invalid(cat(in_quotes(text), " is not a recurrence rule."));
  }
  if (!gregorian) throw invalid("It repeats by a calendar other than the Gregorian.");
  unit_ = std::array<std::int64_t, 7>{1, 60, 3600, kDay, kWeek, 0, 0}.at(read.freq);
  months_ = unit_ > 0 ? 0 : read.freq == ICAL_MONTHLY_RECURRENCE ? 1 : 12;
  if (start.kind == Stamp::date && months_ == 0 && unit_ < kDay) {
    throw invalid("An all-day event cannot repeat within a day.");
  }
  if (const auto until = part(text, "UNTIL"); !until.empty()) {
    until_ = Zones({}, "").stamp(until, "");
    until_->zone = nullptr;
  }
  if (read.week_start != ICAL_NO_WEEKDAY) week_start_ = static_cast<int>(read.week_start) - 1;
  seconds_ = numbers_of(read.by_second);
  minutes_ = numbers_of(read.by_minute);
  hours_ = numbers_of(read.by_hour);
  month_days_ = numbers_of(read.by_month_day);
  year_days_ = numbers_of(read.by_year_day);
  weeks_ = numbers_of(read.by_week_no);
  in_months_ = numbers_of(read.by_month);
  positions_ = numbers_of(read.by_set_pos);
  for (const auto number : numbers_of(read.by_day)) {
    const auto day = static_cast<short>(number);
    weekdays_.push_back({static_cast<int>(icalrecurrencetype_day_day_of_week(day)) - 1,
                         months_ > 0 ? icalrecurrencetype_day_position(day) : 0});
  }
  fill_in_from_start();
}

void Rule::fill_in_from_start() {
  const auto day = day_of(start_.local);
  if (month_days_.empty() && year_days_.empty() && weekdays_.empty()) {
    if (unit_ == kWeek || !weeks_.empty()) {
      weekdays_ = {{weekday_of(day), 0}};
    } else if (months_ > 0) {
      month_days_ = {Date::of(day).day};
      if (months_ == 12 && in_months_.empty()) in_months_ = {Date::of(day).month};
    }
  }
  const auto clock = floor_mod(start_.local, kDay);
  const auto within = [&](const Numbers& given, std::int64_t unit) {
    if (start_.kind == Stamp::date || (months_ == 0 && unit_ <= unit)) return Numbers{0};
    return given.empty() ? Numbers{clock / unit % 60} : given;
  };
  for (const auto hour : within(hours_, 3600)) {
    for (const auto minute : within(minutes_, 60)) {
      for (const auto second : within(seconds_, 1)) {
        if (hour > 23 || minute > 59 || second > 60)
          throw invalid("Its rule names no time of day.");
        offsets_.push_back(hour * 3600 + minute * 60 + second);
      }
    }
  }
}

bool Rule::allows_day(std::int64_t day) const {
  const auto weekday = weekday_of(day);
  const auto on_weekday = [&](const Weekday& wanted) {
    if (wanted.day != weekday || wanted.nth == 0) return wanted.day == weekday;
    PlaceInYear among(day);
    if (months_ == 1 || !in_months_.empty()) {
      among.place = Date::of(day).day;
      among.size = Date::of(day).days_in_month();
    }
    return wanted.nth == 1 + (among.place - 1) / 7 ||
           wanted.nth == -1 - (among.size - among.place) / 7;
  };
  if (!weekdays_.empty() && std::ranges::none_of(weekdays_, on_weekday)) return false;
  if (!in_months_.empty() || !month_days_.empty()) {
    const auto date = Date::of(day);
    if (!names(in_months_, date.month) || !names(month_days_, date.day, date.days_in_month())) {
      return false;
    }
  }
  if (!year_days_.empty()) {
    const PlaceInYear among(day);
    if (!names(year_days_, among.place, among.size)) return false;
  }
  if (weeks_.empty()) return true;
  // A week belongs to the year of its fourth day.
  const PlaceInYear middle(day - floor_mod(weekday - week_start_, 7) + 3);
  const auto week = 1 + (middle.place - 1) / 7;
  return names(weeks_, week, week + (middle.size - middle.place) / 7);
}

// For a period shorter than a day, which starts at that time.
bool Rule::allows_time(Local local) const {
  const auto clock = floor_mod(local, kDay);
  return names(hours_, clock / 3600) && (unit_ > 60 || names(minutes_, clock / 60 % 60)) &&
         (unit_ > 1 || names(seconds_, clock % 60));
}

bool Rule::is_past_until(Local local) const {
  if (!until_) return false;
  if (until_->kind == Stamp::date) return day_of(local) > day_of(until_->local);
  const bool near = std::abs(local - until_->local) < kDay;
  const bool in_utc = near && until_->kind == Stamp::utc && start_.kind == Stamp::zoned;
  return (in_utc ? start_.zone->moment(local) : local) > until_->local;
}

std::int64_t Rule::period_of(Local local) const {
  if (months_ == 0) return floor_div(local - start_of(0), unit_);
  const auto date = Date::of(day_of(local));
  return floor_div(date.year * 12L + date.month - 1, months_);
}

Local Rule::start_of(std::int64_t period) const {
  if (months_ > 0) return Date::first_of(0, period * months_ + 1) * kDay;
  return period * unit_ + (unit_ == kWeek ? (week_start_ - weekday_of(0)) * kDay : 0);
}

Rule::Numbers Rule::chosen(std::int64_t size) const {
  Numbers places;
  for (const auto position : positions_) {
    const auto place = position > 0 ? position - 1 : size + position;
    if (place >= 0 && place < size && !contains(places, place)) places.push_back(place);
  }
  std::ranges::sort(places);
  return places;
}

std::optional<Local> Rule::walk(Local from, Local to,
                                const std::function<bool(Local)>& visit) const {
  const auto first = period_of(start_.local);
  // The first period of the rule that ends after that time.
  const auto period_at = [&](Local local) {
    return first +
           (std::max(period_of(local), first) - first + interval_ - 1) / interval_ * interval_;
  };
  const auto per_base = std::ssize(offsets_);
  std::int64_t steps = 0;
  std::int64_t counted = 1;
  Numbers bases;
  for (auto period = count_ > 0 ? first : period_at(from);; period += interval_) {
    const auto begin = start_of(period);
    if (begin > to || is_past_until(begin - kDay)) return std::nullopt;
    if (++steps > kMostSteps) return begin;
    bases.clear();
    if (months_ > 0 || unit_ >= kDay) {
      const auto end = day_of(start_of(period + 1));
      for (auto day = day_of(begin); day < end; ++day, ++steps) {
        if (allows_day(day)) bases.push_back(day * kDay);
      }
    } else if (!allows_day(day_of(begin))) {
      period = period_at((day_of(begin) + 1) * kDay) - interval_;
    } else if (allows_time(begin)) {
      bases.push_back(begin);
    }
    const auto places = chosen(std::ssize(bases) * per_base);
    const auto size = positions_.empty() ? std::ssize(bases) * per_base : std::ssize(places);
    for (std::int64_t i = 0; i < size; ++i) {
      const auto place = positions_.empty() ? i : places[i];
      const auto local = bases[place / per_base] + offsets_[place % per_base];
      if (++steps > kMostSteps) return local;
      if (local < start_.local) continue;
      if (local > start_.local && (is_past_until(local) || (count_ > 0 && ++counted > count_))) {
        return std::nullopt;
      }
      if (local > to || (local >= from && !visit(local))) return std::nullopt;
    }
  }
}

bool Rule::gives(Local local) const {
  bool found = false;
  walk(local, local, [&](Local) { return found = true; });
  return found;
}

}  // namespace postern::ical
