#pragma once

#include <cstdint>
#include <functional>
#include <thread>

namespace postern {

class Database;

// Calls `work` for each user's id, on a thread that ends when its object does. It pauses between
// them, so that hundreds of handshakes neither hold up the first calls nor later fall due at once.
std::jthread visit_each_user(Database& db, std::function<void(std::int64_t)> work);

}  // namespace postern
