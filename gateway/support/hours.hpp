#pragma once

#include <string>
#include <string_view>

#include "policy/values/result.hpp"

namespace postern {

// Reads "9-17", "08:30-16:30" or "Sun-Thu 9:00-17:00", and gives the form "Mon-Fri 09:00-17:00".
Result<std::string> canonical_working_hours(std::string_view text);

}  // namespace postern
