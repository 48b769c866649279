// Works another version of an event into the stored one. Both may be a stranger's. The functions
// throw `invalid`.
#pragma once

#include "connectors/ical/worker/series.hpp"

namespace postern::ical {

// The stored events after a REQUEST or a CANCEL of their organizer, or a guest's REPLY (RFC 5546).
Events with_message(const Events& stored, const Events& mailed, std::string_view method,
                    Zones& zones);
// The stored events, with that one occurrence as the others have it.
Events with_occurrence(const Events& stored, const Events& others, Key key, Zones& zones);

}  // namespace postern::ical
