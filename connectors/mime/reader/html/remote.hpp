// Finds what a mail program would load for a piece of HTML.
#pragma once

#include "policy/values/text.hpp"

namespace postern::mime {

// Each address in its styles, and in any attribute but a link's target, once. Throws Unreadable if
// they are too many to be shown.
Strings remote_addresses(std::string_view html);

}  // namespace postern::mime
