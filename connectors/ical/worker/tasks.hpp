// What the worker can be asked. Each throws `invalid`.
#pragma once

#include "connectors/ical/worker/document.hpp"

namespace postern::ical {

Reading read_events(std::string_view bytes, const Window& window);
Edited apply_edit(std::string_view bytes, const Edit& edit);

}  // namespace postern::ical
