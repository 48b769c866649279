#pragma once

namespace postern::cli {

// Whether the file that --grant names sets `expires`. Without that an automation never expires.
bool names_expiry(const json::object& args);

}  // namespace postern::cli
