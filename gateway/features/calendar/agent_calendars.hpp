// All that a tool can do with calendars. Each function works as the call's token, within its grant.
#pragma once

#include "gateway/features/calendar/view.hpp"
#include "gateway/features/registry/tool.hpp"

namespace postern::calendar {

class AgentCalendars {
 public:
  explicit AgentCalendars(const Sources& sources) : sources_(sources) {}

  View view(const Call& call) const { return {sources_, call.caller}; }
  // These two take the call's arguments.
  Action propose(Call& call, ical::Verb verb) const;
  policy::Decision judge(const Call& call, ical::Verb verb) const;

 private:
  const Sources& sources_;
};

}  // namespace postern::calendar
