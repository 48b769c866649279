#include "gateway/features/http/store.hpp"

namespace postern::store {

void insert_response(sql::Connection& db, std::string_view action_id,
                     const StoredResponse& response, Time now) {
  db.run("INSERT OR REPLACE INTO http_responses VALUES (?, ?, ?, ?, ?, ?, ?)", action_id, now,
         response.status, response.binary, response.body.size(), response.headers,
         sql::Blob{response.body});
}

std::optional<StoredResponse> response_of(sql::Connection& db, std::string_view action_id,
                                          std::int64_t offset, std::int64_t length) {
  auto row = db.query(
      "SELECT status, headers, binary, size, iif(?3 > 0, substr(body, min(?2, size) + 1, ?3), '') "
      "FROM http_responses WHERE action_id = ?1",
      action_id, offset, length);
  if (!row.next()) return std::nullopt;
  return StoredResponse{static_cast<int>(row.integer(0)), row.text(1), row.integer(2) != 0,
                        row.integer(3), row.text(4)};
}

void forget_responses(sql::Connection& db, std::int64_t bytes) {
  db.run(
      "DELETE FROM http_responses WHERE rowid IN (SELECT row FROM ("
      "  SELECT r.rowid AS row,"
      "    sum(r.size + length(CAST(r.headers AS BLOB))) OVER (PARTITION BY a.user_id ORDER BY "
      "r.rowid DESC) AS newer"
      "  FROM http_responses r CROSS JOIN actions a ON a.id = r.action_id"
      ") WHERE newer > ?)",
      bytes);
}

}  // namespace postern::store
