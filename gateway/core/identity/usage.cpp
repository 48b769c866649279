#include "gateway/core/identity/usage.hpp"

#include "gateway/base/rows.hpp"

namespace postern::store {
namespace {

KeyedRequest read_request(const sql::Rows& row) { return {row.text(0), row.text(1)}; }

std::int64_t uses(sql::Connection& db, std::int64_t token_id, std::string_view quota) {
  return db
      .integer("SELECT max(number) FROM usage WHERE token_id = ? AND quota = ?", token_id, quota)
      .value_or(0);
}

}  // namespace

std::optional<Time> nth_latest_use(sql::Connection& db, std::int64_t token_id,
                                   std::string_view quota, std::int64_t nth) {
  const auto at = db.integer("SELECT at FROM usage WHERE token_id = ? AND quota = ? AND number = ?",
                             token_id, quota, uses(db, token_id, quota) - nth + 1);
  return at ? std::optional(from_unix(*at)) : std::nullopt;
}

void add_use(sql::Connection& db, std::int64_t token_id, std::string_view quota, Time now,
             Time forget_before) {
  db.run("INSERT INTO usage VALUES (?, ?, ?, ?)", token_id, quota, uses(db, token_id, quota) + 1,
         now);
  db.run(
      "DELETE FROM usage WHERE token_id = ?1 AND quota = ?2 AND at NOT BETWEEN ?3 AND ?4 "
      "AND number < 2 + (SELECT min(number) FROM usage WHERE token_id = ?1 AND quota = ?2)",
      token_id, quota, forget_before, now + (now - forget_before));
}

void add_shown(sql::Connection& db, std::int64_t root_id, const Shown& shown, Time now) {
  if (was_shown(db, root_id, shown)) return;  // As most of a list has been, and this is quicker.
  // The token may have gone, with its user, while the call ran.
  db.run("INSERT OR IGNORE INTO reads SELECT NULL, id, ?, ?, ?, ?, ? FROM tokens WHERE id = ?",
         shown.mail_id, shown.part, now, shown.source, shown.copy, root_id);
}

bool was_shown(sql::Connection& db, std::int64_t root_id, const Shown& shown) {
  return db
      .integer("SELECT 1 FROM reads WHERE root_id = ? AND mail_id = ? AND part = ?", root_id,
               shown.mail_id, shown.part)
      .has_value();
}

std::optional<KeyedRequest> keyed_request(sql::Connection& db, std::int64_t token_id,
                                          std::string_view key) {
  return first(db.query("SELECT request_hash, result_id FROM idempotency "
                        "WHERE token_id = ? AND key = ?",
                        token_id, key),
               read_request);
}

void add_keyed_request(sql::Connection& db, std::int64_t token_id, std::string_view key,
                       const KeyedRequest& request) {
  db.run("INSERT OR REPLACE INTO idempotency VALUES (?, ?, ?, ?)", token_id, key,
         sql::Blob{request.request_hash}, request.result_id);
}

}  // namespace postern::store
