// When a notice is due. Nothing here reads a clock.
#pragma once

#include "gateway/features/notices/concerns.hpp"

namespace postern {

// Reads "22-7" or "22:30-06:45", and gives the form "22:00-07:00"; for "off" or "", nothing.
Result<std::string> canonical_quiet_hours(std::string_view text);
// A duration of at most a day.
Result<Seconds> notice_span(std::string_view text);
bool is_quiet(std::string_view quiet_hours, const std::string& zone, Time time);

// Quiet hours aside. Empty if the channel has been told of all that is open, or is gone.
std::optional<Time> notice_due(const Channel& channel, const std::vector<Concern>& open,
                               const NoticeTimes& times, Seconds first_retry);

}  // namespace postern
