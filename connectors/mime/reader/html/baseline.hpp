// Raised and lowered text, written so that it does not join the number before it.
#pragma once

#include <string>
#include <string_view>

namespace postern::mime {

enum class Baseline { normal, raised, lowered };

// A number at the start takes Unicode's raised or lowered digits, and a variable stands behind "^"
// or "_". The rest stays, since it is an ordinal's ending, a sign such as ® or small print.
std::string shifted(std::string_view text, Baseline baseline);

}  // namespace postern::mime
