// The lines in which two texts differ.
#pragma once

#include <string_view>
#include <vector>

#include "web/views/diff.hpp"

namespace postern::sandbox {

// Every line that differs, with three unchanged ones around it. Where finding the fewest would take
// long, more are shown as changed.
std::vector<web::DiffLine> diff_lines(std::string_view before, std::string_view after);

}  // namespace postern::sandbox
