// What an authority may see of a calendar, and change in it.
#pragma once

#include "policy/authority.hpp"

namespace postern::policy {

struct CalendarAccess {
  bool busy = false;     // When the owner is busy, and nothing else.
  bool details = false;  // Its events, and its name.
  bool secrets = false;  // One-time codes in them.
  bool named = false;    // It may be asked for by its name, which the token then knows anyway.
  bool write = false;
};

CalendarAccess calendar_access(const Authority& authority, std::string_view account,
                               std::string_view calendar);

struct CalendarRequest {
  std::string account;
  std::string calendar;
  bool existing = false;  // It concerns an event that the agent did not write.
  // Everyone but the owner who could hear of it. Some may be no mail addresses.
  Strings people;
};

// A change is held, or denied. No denial names a calendar.
Decision decide(const Authority& authority, const CalendarRequest& request);
// For each link, the largest per_day among its grants that allow the request.
std::vector<int> daily_limits(const Authority& authority, const CalendarRequest& request);

}  // namespace postern::policy
