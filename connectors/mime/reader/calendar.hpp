// An iCalendar attachment as a few readable lines.
#pragma once

#include <string>
#include <string_view>

namespace postern::mime {

// Takes unfolded UTF-8. Times stay in the zone that the sender named. Text that holds no
// event, task or journal entry comes back as it is.
std::string calendar_to_text(std::string_view calendar);

}  // namespace postern::mime
