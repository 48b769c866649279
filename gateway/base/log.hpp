#pragma once

#include <string_view>

namespace postern {

// One line on standard error, with control characters made visible. Never pass a subject, a body
// or a secret.
void log(std::string_view line);

}  // namespace postern
