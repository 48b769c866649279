// A recurrence rule (RFC 5545 section 3.3.10), followed on a wall clock.
//
// libical reads the rule, but its iterator is not used. In version 3.0 that ignores BYSETPOS in a
// weekly rule, finds nothing for a daily BYMONTHDAY=-1, misplaces BYWEEKNO, ignores INTERVAL beside
// an hourly BYHOUR, and cannot be bounded while it searches.
#pragma once

#include "connectors/ical/worker/zones.hpp"

namespace postern::ical {

class Rule {
 public:
  // Throws `invalid`.
  Rule(std::string_view text, const Stamp& start);

  // Visits the times from `from` to `to` in order, until `visit` says false. The start is among
  // them only if it fits the rule, but always counts towards COUNT. If it gives up, because that
  // takes too many steps, it tells where.
  std::optional<Local> walk(Local from, Local to, const std::function<bool(Local)>& visit) const;
  bool gives(Local local) const;
  std::int64_t count() const { return count_; }

  // One part of a rule's text, such as BYDAY. An empty value means that there is none.
  static std::string part(std::string_view text, std::string_view key);
  static std::string with_part(std::string_view text, std::string_view key, std::string_view value);

 private:
  using Numbers = std::vector<std::int64_t>;
  struct Weekday {
    int day, nth;
  };

  void fill_in_from_start();
  bool allows_day(std::int64_t day) const;
  bool allows_time(Local local) const;
  bool is_past_until(Local local) const;
  std::int64_t period_of(Local local) const;
  Local start_of(std::int64_t period) const;
  // The places of a period's times that BYSETPOS keeps, in order.
  Numbers chosen(std::int64_t size) const;

  Stamp start_;
  std::int64_t unit_ = 0;    // The length of a period in seconds,
  std::int64_t months_ = 0;  // or else in months.
  std::int64_t interval_ = 1;
  std::int64_t count_ = 0;
  std::optional<Stamp> until_;
  int week_start_ = 1;
  Numbers seconds_, minutes_, hours_, month_days_, year_days_, weeks_, in_months_, positions_;
  std::vector<Weekday> weekdays_;
  Numbers offsets_;  // Of the times within a day, or within a shorter period.
};

}  // namespace postern::ical
