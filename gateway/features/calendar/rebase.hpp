// A change to one occurrence is stored as its whole series, which may have changed elsewhere by
// then.
#pragma once

#include "gateway/features/calendar/plan.hpp"

namespace postern::calendar {

// The series as it is now, with the plan's occurrence as it was approved. Nothing if anything that
// the card showed has changed, or if anyone whom it did not name could hear of the write.
std::optional<std::string> rebased(const Plan& plan, std::string_view current,
                                   const std::string& zone, Seconds parse_time);

}  // namespace postern::calendar
