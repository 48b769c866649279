// Graph's patternedRecurrence, and the RRULE that gives the same dates.
#pragma once

#include <string>

#include "connectors/ical/wire/event.hpp"
#include "policy/values/json.hpp"

namespace postern::connectors::graph {

// Empty if it is of a kind that is not known here.
std::string rule_of(const json::object& recurrence);
// Of a series' own VEVENT. Throws `invalid` unless Graph would give exactly the rule's dates.
json::object recurrence_of(const ical::Event& series);

}  // namespace postern::connectors::graph
