#include "gateway/core/credentials/upstreams.hpp"

#include "gateway/base/rows.hpp"

namespace postern {

std::vector<std::pair<std::string_view, std::string>> upstreams_in(const policy::Grant& grant) {
  std::vector<std::pair<std::string_view, std::string>> named;
  named.reserve(grant.http.size() + grant.models.size() + grant.upstreams.size());
  for (const auto& table : grant.http) named.emplace_back(Upstream::kService, table.service);
  for (const auto& table : grant.models) named.emplace_back(Upstream::kModel, table.name);
  for (const auto& table : grant.upstreams) named.emplace_back(Upstream::kMcp, table.name);
  return named;
}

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

void update_upstream_secret(sql::Connection& db, const Upstream& upstream) {
  db.run("UPDATE upstreams SET secret = ? WHERE id = ?", sql::Blob{upstream.sealed_secret},
         upstream.id);
}

void delete_upstream(sql::Connection& db, std::int64_t id) {
  db.run("DELETE FROM upstreams WHERE id = ?", id);
}

}  // namespace store
}  // namespace postern
