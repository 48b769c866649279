#pragma once

#include "web/markup/html.hpp"
#include "web/views/views.hpp"

namespace postern::web {

// What the owner changed in the agent's mail.
Html changes(const EditView& edit);

}  // namespace postern::web
