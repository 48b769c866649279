#include "gateway/features/memory/store.hpp"

#include "gateway/base/rows.hpp"

namespace postern::store {
namespace {

Memory read_memory(const sql::Rows& row) {
  return {row.text(0), row.text(1), row.text(2), row.time(3)};
}

}  // namespace

std::vector<Memory> memories(sql::Connection& db, std::int64_t user_id) {
  return all(
      db.query(
          "SELECT id, text, audience, updated FROM memories WHERE user_id = ? ORDER BY rowid DESC",
          user_id),
      read_memory);
}

void save_memory(sql::Connection& db, std::int64_t user_id, const Memory& memory) {
  delete_memory(db, user_id, memory.id);
  db.run("INSERT INTO memories VALUES (?, ?, ?, ?, ?)", memory.id, user_id, memory.text,
         memory.audience, memory.updated);
}

bool delete_memory(sql::Connection& db, std::int64_t user_id, std::string_view id) {
  return db.run("DELETE FROM memories WHERE id = ? AND user_id = ?", id, user_id) > 0;
}

Strings proposed_memories(sql::Connection& db, std::int64_t user_id) {
  return all(
      db.query(
          "SELECT id FROM actions INDEXED BY actions_by_state WHERE state = 'held' AND user_id = ? "
          "AND kind = 'memory' AND id NOT IN (SELECT id FROM rejections) ORDER BY number",
          user_id),
      first_text);
}

}  // namespace postern::store
