#pragma once

#include <string_view>

namespace postern {

// As sd_notify(3). It does nothing unless systemd has started this process and waits to hear.
void tell_systemd(std::string_view state);

}  // namespace postern
