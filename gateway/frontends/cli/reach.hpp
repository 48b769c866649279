// The checks of `postern doctor` that reach the gateway as the internet does, by its public URLs.
#pragma once

#include "gateway/features/upkeep/doctor.hpp"

namespace postern::cli {

// For a home that is being served. It finds nothing if the settings name no public URL.
void check_public_urls(const Settings& settings, upkeep::Findings& findings);

}  // namespace postern::cli
