#include "gateway/core/approval/standing.hpp"

#include "gateway/base/rows.hpp"

namespace postern::store {
namespace {

Standing read_standing(const sql::Rows& row) {
  return {row.text(0),    row.integer(1),          unpack(row.view(2)), unpack(row.view(3)),
          row.integer(4), Seconds(row.integer(5)), row.time(6),         row.time(7)};
}

}  // namespace

std::vector<Standing> standings(sql::Connection& db, std::int64_t automation_id) {
  return all(db.query("SELECT id, automation_id, recipients, released, per_day, delay, created, "
                      "expires FROM standing_approvals WHERE automation_id = ? ORDER BY rowid",
                      automation_id),
             read_standing);
}

bool standing_holds(sql::Connection& db, std::string_view id, Time at) {
  return db
      .integer(
          "SELECT 1 FROM standing_approvals s JOIN automations a ON a.id = automation_id "
          "WHERE s.id = ? AND expires > ? AND NOT paused",
          id, at)
      .has_value();
}

void insert_standing(sql::Connection& db, const Standing& standing) {
  db.run("INSERT INTO standing_approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?)", standing.id,
         standing.automation_id, join(standing.recipients, "\n"), join(standing.released, "\n"),
         standing.per_day, standing.delay.count(), standing.created, standing.expires);
}

void delete_standing(sql::Connection& db, std::string_view id) {
  db.run("DELETE FROM standing_approvals WHERE id = ?", id);
}

}  // namespace postern::store
