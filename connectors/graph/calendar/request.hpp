// From an edit of an event's iCalendar to the one Graph request that has the same effect.
#pragma once

#include "connectors/ical/parser.hpp"
#include "connectors/ical/wire/event.hpp"
#include "policy/values/json.hpp"

namespace postern::connectors::graph {

// JSON with the `method`, the `occurrence` and the `action` if there is one, and the `body`: what
// the source's write() takes as bytes. `edit` has the scope that the change turned out to have.
// Empty `before` creates, and empty `after` deletes. Throws `invalid` if Graph would do anything
// else than `after` says.
std::string calendar_request(ical::Parser& parser, const ical::Edit& edit, std::string_view before,
                             std::string_view after);

// Empty if it is of a kind that is not known here.
std::string rule_of(const json::object& recurrence);
// Of a series' own VEVENT. Throws `invalid` unless Graph would give exactly the rule's dates.
json::object recurrence_of(const ical::Event& series);

}  // namespace postern::connectors::graph
