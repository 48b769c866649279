// What the pages about a login ask of the state.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern::store {

// A word that changes whenever the user's recovery codes do, and tells nothing of them.
std::string recovery_codes_version(sql::Connection& db, std::int64_t user_id);

}  // namespace postern::store
