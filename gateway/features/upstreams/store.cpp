#include "gateway/features/upstreams/store.hpp"

#include "gateway/base/rows.hpp"

namespace postern::store {

std::pair<json::array, json::array> pins_of(sql::Connection& db, std::int64_t upstream_id) {
  auto row =
      db.query("SELECT pinned, offered FROM upstream_pins WHERE upstream_id = ?", upstream_id);
  if (!row.next()) return {};
  return {parse_json(row.view(0)).value().as_array(), parse_json(row.view(1)).value().as_array()};
}

void insert_pins(sql::Connection& db, std::int64_t upstream_id, const json::array& tools) {
  db.run("INSERT INTO upstream_pins VALUES (?1, NULL, NULL, '', ?2, ?2)", upstream_id,
         to_text(json::value(tools)));
}

void update_pins(sql::Connection& db, std::int64_t upstream_id, const json::array& pinned,
                 const json::array& offered, std::optional<Time> differ) {
  db.run(
      "UPDATE upstream_pins SET pinned = ?2, offered = ?3, changed = iif(?4 IS NULL, NULL, "
      "coalesce(changed, ?4)) WHERE upstream_id = ?1",
      upstream_id, to_text(json::value(pinned)), to_text(json::value(offered)), differ);
}

void set_upstream_problem(sql::Connection& db, std::int64_t upstream_id, std::string_view problem,
                          Time now) {
  db.run(
      "UPDATE upstream_pins SET problem = ?2, failed = iif(?2 = '', NULL, coalesce(failed, ?3)) "
      "WHERE upstream_id = ?1",
      upstream_id, problem, now);
}

std::vector<std::int64_t> users_with_upstreams(sql::Connection& db) {
  return all(
      db.query(
          "SELECT DISTINCT user_id FROM upstream_pins CROSS JOIN upstreams ON id = upstream_id"),
      first_integer);
}

std::vector<UpstreamCondition> upstream_conditions(sql::Connection& db, std::int64_t user_id) {
  return all<UpstreamCondition>(
      db.query("SELECT id, name, changed, failed, problem FROM upstreams CROSS JOIN upstream_pins "
               "ON upstream_id = id WHERE user_id = ? ORDER BY id",
               user_id),
      [](const sql::Rows& row) {
        return UpstreamCondition{row.integer(0), row.text(1), row.optional_time(2),
                                 row.optional_time(3), row.text(4)};
      });
}

}  // namespace postern::store
