// Times and rules in words, for cards and invitations.
#pragma once

#include "connectors/ical/wire/event.hpp"
#include "gateway/base/zones.hpp"

namespace postern::calendar {

// "Tue 10 Mar 2026"
std::string day_words(const WallClock& clock, ical::Moment moment);
// "14:00–14:30"
std::string clock_words(const WallClock& clock, const ical::Occurrence& at);
// "Tue 10 Mar 2026, 14:00–14:30"
std::string when_words(const WallClock& clock, const ical::Occurrence& at, bool all_day);
// "Every 2 weeks on Monday and Friday, 10 times". What it has no words for stays as it is written.
std::string rule_words(const WallClock& clock, std::string_view rule);
// "15 minutes before", "2 days before"
std::string reminder_words(std::int64_t minutes);

}  // namespace postern::calendar
