#include "gateway/core/audit/store.hpp"

#include "gateway/base/rows.hpp"

namespace postern::store {
namespace {

AuditEntry read_entry(const sql::Rows& row) {
  return {row.integer(0),
          row.time(1),
          {row.text(2), row.text(3), row.text(4), row.text(5), row.text(6),
           unpack(row.view(7), ' '), unpack(row.view(8), ' ')},
          row.text(9),
          row.text(10)};
}

}  // namespace

std::pair<std::int64_t, std::string> audit_head(sql::Connection& db) {
  auto row = db.query("SELECT number, mac FROM audit ORDER BY number DESC LIMIT 1");
  if (!row.next()) return {};
  return {row.integer(0), row.text(1)};
}

void insert_audit(sql::Connection& db, const AuditEntry& entry) {
  const auto& what = entry.what;
  db.run("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", entry.number, entry.at,
         what.user, what.token, what.event, what.verdict, what.rule, join(what.ids, " "),
         join(what.addresses, " "), entry.key_id, sql::Blob{entry.mac});
}

void delete_audit_up_to(sql::Connection& db, std::int64_t number) {
  db.run("DELETE FROM audit WHERE number <= ?", number);
}

std::vector<AuditEntry> audit_entries(sql::Connection& db, const AuditFilter& filter,
                                      std::int64_t after, std::size_t limit) {
  return all(
      db.query("SELECT number, at, user, token, event, verdict, rule, ids, addresses, key_id, mac "
               "FROM audit WHERE number > ?1 AND (?2 = '' OR user = ?2 COLLATE NOCASE) "
               "AND (?3 = '' OR instr(lower(token || '/'), lower(?3 || '/')) = 1) "
               "AND (?4 = '' OR event = ?4 OR instr(event, ?4 || '.') = 1) "
               "AND (?5 = '' OR verdict = ?5) AND (?6 = '' OR "
               "instr(lower(' ' || ids || ' ' || addresses || ' '), lower(' ' || ?6 || ' '))) "
               "AND (?7 IS NULL OR at >= ?7) AND (?8 IS NULL OR at < ?8) ORDER BY number LIMIT ?9",
               after, filter.user, filter.token, filter.event, filter.verdict, filter.mentions,
               filter.since, filter.before, limit),
      read_entry);
}

}  // namespace postern::store
