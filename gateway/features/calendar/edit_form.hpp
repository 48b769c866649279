// An event as the fields of the card's editor. ChangeKind::edited() is the way back.
#pragma once

#include "connectors/ical/wire/event.hpp"
#include "gateway/base/zones.hpp"
#include "web/views/views.hpp"

namespace postern::calendar {

// Only a new event has its guests among the fields.
web::EditForm editor_of(const WallClock& clock, const ical::Event& event,
                        const ical::Occurrence& at, const std::vector<web::PersonView>* guests);

}  // namespace postern::calendar
