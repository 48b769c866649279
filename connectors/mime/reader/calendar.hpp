// An iCalendar attachment as a few readable lines.
#pragma once

#include <string>
#include <string_view>

namespace postern::mime {

// Joins folded lines. A fold may lie inside a character, so this comes before any decoding.
std::string unfold_calendar(std::string_view bytes);

// Takes unfolded UTF-8. Times stay in the zone that the sender named. Text that holds no
// event, task or journal entry comes back as it is.
std::string calendar_to_text(std::string_view calendar);

}  // namespace postern::mime
