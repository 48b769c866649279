// The card on which the owner decides, and which later says what came of it.
#pragma once

#include "web/markup/html.hpp"
#include "web/views/views.hpp"

namespace postern::web {

Html card(const Frame& frame, const CardView& view);

}  // namespace postern::web
