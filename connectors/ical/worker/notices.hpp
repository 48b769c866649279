// The iTIP messages (RFC 5546) that tell others of a change.
#pragma once

#include "connectors/ical/worker/series.hpp"

namespace postern::ical {

// A VCALENDAR with the events, and with the zones of `source` that they name.
Node calendar_of(const Node& source, Events events, std::string_view method = "");
// The event with only the properties that describe a meeting: no alarm, attachment or extension.
Node without_extras(Node event);
// The same for a stranger's event that is to be stored.
Node as_received(Node event);
// The ATTENDEE line for that address, if there is one.
const Line* guest_line(const Node& event, std::string_view address);

// What the organizer's guests must hear when these events become those. Each hears only of the
// occurrences to which they are invited.
std::vector<Notice> notices_of_change(const Node& source, const Events& before, const Events& after,
                                      const Edit& edit, Zones& zones);
Notice reply_to_organizer(const Node& source, const Events& answered, const Edit& edit);

// Gives the event the next SEQUENCE, and the time of the change.
void revise(Node& event, Moment now);

}  // namespace postern::ical
