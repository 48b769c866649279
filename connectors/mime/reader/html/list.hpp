// The markers of a list's items.
#pragma once

#include <cstdint>
#include <string>

namespace postern::mime {

enum class ListStyle { bullet, decimal, lower_alpha, upper_alpha, lower_roman, upper_roman };

// "- ", "2. ", "b. " or "II. ". A number that the style cannot write is decimal, as in a browser.
std::string list_marker(ListStyle style, std::int64_t number);

}  // namespace postern::mime
