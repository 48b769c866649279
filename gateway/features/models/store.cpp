#include "gateway/features/models/store.hpp"

namespace postern::store {

void add_model_use(sql::Connection& db, std::int64_t run_id, const ModelUse& use) {
  db.run(
      "INSERT INTO model_use SELECT id, ?, ?, ? FROM tokens WHERE id = ? ON CONFLICT DO UPDATE "
      "SET tokens = tokens + excluded.tokens, busy_until = excluded.busy_until, problem = "
      "excluded.problem",
      use.tokens, use.busy_until, use.problem, run_id);
}

ModelUse model_use(sql::Connection& db, std::int64_t run_id) {
  auto row =
      db.query("SELECT tokens, busy_until, problem FROM model_use WHERE token_id = ?", run_id);
  return row.next() ? ModelUse{row.integer(0), row.optional_time(1), row.text(2)} : ModelUse();
}

std::int64_t model_tokens(sql::Connection& db, std::int64_t parent_id, Time since) {
  return db
      .integer(
          "SELECT coalesce(sum(u.tokens), 0) FROM tokens t JOIN model_use u ON token_id = t.id "
          "WHERE parent_id = ? AND created >= ?",
          parent_id, since)
      .value_or(0);
}

}  // namespace postern::store
