// What the owner has approved that agents be told.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

struct Memory {
  std::string id;
  std::string text;
  std::string audience;  // As policy::memory_audience() gives it.
  Time updated;
};

namespace store {

// The latest first.
std::vector<Memory> memories(sql::Connection& db, std::int64_t user_id);
// Adds it, or replaces the user's memory with that id.
void save_memory(sql::Connection& db, std::int64_t user_id, const Memory& memory);
bool delete_memory(sql::Connection& db, std::int64_t user_id, std::string_view id);
// The ids of the actions that wait for a decision, the oldest first.
Strings proposed_memories(sql::Connection& db, std::int64_t user_id);

}  // namespace store
}  // namespace postern
