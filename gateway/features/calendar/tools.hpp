// The tools that read calendars and propose changes to them.
#pragma once

#include "gateway/features/calendar/agent_calendars.hpp"

namespace postern::tools {

std::vector<Tool> calendar(const postern::calendar::AgentCalendars& calendars);
// Adds `invitation`, the event that the mail invites to, if it has one that the caller may read.
void add_invitation(Call& call, const postern::calendar::AgentCalendars& calendars,
                    const mirror::Mail& mail, json::object& result);

}  // namespace postern::tools
