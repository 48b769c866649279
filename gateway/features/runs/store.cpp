#include "gateway/features/runs/store.hpp"

#include "gateway/base/rows.hpp"

namespace postern {

namespace store {

void insert_run(sql::Connection& db, std::int64_t token_id) {
  db.run("INSERT OR REPLACE INTO sandboxed_tokens VALUES (?, NULL)", token_id);
}

bool end_run(sql::Connection& db, std::int64_t token_id, Time at) {
  return db.run("UPDATE sandboxed_tokens SET ended = ? WHERE token_id = ? AND ended IS NULL", at,
                token_id) == 1;
}

std::vector<std::int64_t> open_runs(sql::Connection& db) {
  return all(db.query("SELECT token_id FROM sandboxed_tokens WHERE ended IS NULL"), first_integer);
}

bool is_sandboxed(sql::Connection& db, std::int64_t token_id) {
  return db
      .integer(
          "WITH RECURSIVE chain(member) AS (SELECT ? UNION "
          "SELECT parent_id FROM tokens, chain WHERE id = member) "
          "SELECT 1 FROM sandboxed_tokens WHERE token_id IN chain",
          token_id)
      .has_value();
}

}  // namespace store
}  // namespace postern
