#include "gateway/core/credentials/upstreams.hpp"

#include "gateway/base/rows.hpp"
#include "gateway/core/state/schema.hpp"

namespace postern {

constinit const sql::Literal kServiceTables = R"sql(
CREATE TABLE upstreams (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  kind TEXT NOT NULL,  -- 'service' or 'model'
  name TEXT NOT NULL,
  url TEXT NOT NULL,
  api TEXT NOT NULL,
  header TEXT NOT NULL,
  ca_pem TEXT NOT NULL,
  local INTEGER NOT NULL,
  secret BLOB NOT NULL,
  UNIQUE (user_id, kind, name)
) STRICT;

CREATE TABLE http_responses (
  action_id TEXT NOT NULL UNIQUE REFERENCES actions (id) ON DELETE CASCADE,
  at INTEGER NOT NULL,
  status INTEGER NOT NULL,
  binary INTEGER NOT NULL,
  size INTEGER NOT NULL,
  headers TEXT NOT NULL,  -- JSON
  body BLOB NOT NULL
) STRICT;
)sql";

namespace store {
namespace {

Upstream read_upstream(const sql::Rows& row) {
  return {row.integer(0), row.integer(1), row.text(2), row.text(3),         row.text(4),
          row.text(5),    row.text(6),    row.text(7), row.integer(8) != 0, row.text(9)};
}

}  // namespace

std::vector<Upstream> upstreams(sql::Connection& db, std::int64_t user_id, std::string_view kind) {
  return all(
      db.query("SELECT * FROM upstreams WHERE user_id = ? AND kind = ? ORDER BY id", user_id, kind),
      read_upstream);
}

std::optional<Upstream> upstream_by_name(sql::Connection& db, std::int64_t user_id,
                                         std::string_view kind, std::string_view name) {
  return first(db.query("SELECT * FROM upstreams WHERE user_id = ? AND kind = ? AND name = ?",
                        user_id, kind, name),
               read_upstream);
}

std::int64_t insert_upstream(sql::Connection& db, const Upstream& upstream) {
  db.run("INSERT INTO upstreams VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", upstream.user_id,
         upstream.kind, upstream.name, upstream.url, upstream.api, upstream.header, upstream.ca_pem,
         upstream.local, sql::Blob{upstream.sealed_secret});
  return db.last_id();
}

void delete_upstream(sql::Connection& db, std::int64_t id) {
  db.run("DELETE FROM upstreams WHERE id = ?", id);
}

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

void forget_responses(sql::Connection& db, Time before, std::int64_t bytes) {
  db.run(
      "DELETE FROM http_responses WHERE rowid IN (SELECT row FROM ("
      "  SELECT r.rowid AS row, r.at,"
      "    sum(r.size) OVER (PARTITION BY a.user_id ORDER BY r.rowid DESC) AS newer"
      "  FROM http_responses r CROSS JOIN actions a ON a.id = r.action_id"
      ") WHERE at < ? OR newer > ?)",
      before, bytes);
}

}  // namespace store
}  // namespace postern
