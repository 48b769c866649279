// What the worker can be asked. Each throws `invalid`.
#pragma once

#include "connectors/ical/worker/document.hpp"

namespace postern::ical {

Reading read_events(std::string_view bytes, const Window& window);
Edited apply_edit(std::string_view bytes, const Edit& edit);
// Takes unfolded UTF-8. Times stay in the zone that the sender named. Text that holds no event,
// task or journal entry comes back as it is.
std::string calendar_to_text(std::string_view calendar);

}  // namespace postern::ical
