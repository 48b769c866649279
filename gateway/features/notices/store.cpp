#include "gateway/features/notices/store.hpp"

#include "gateway/base/rows.hpp"

namespace postern {

namespace store {
namespace {

Channel read_channel(const sql::Rows& row) {
  return {row.integer(0),       row.integer(1),        row.text(2),
          row.text(3),          row.text(4),           row.text(5),
          row.text(6),          row.integer(7) != 0,   unpack(row.view(8), ' '),
          row.optional_time(9), row.optional_time(10), row.integer(11),
          row.text(12)};
}

Waiting read_waiting(const sql::Rows& row) { return {row.text(0), row.time(1)}; }

}  // namespace

std::vector<Channel> channels(sql::Connection& db, std::int64_t user_id) {
  return all(db.query("SELECT * FROM channels WHERE user_id = ? ORDER BY id", user_id),
             read_channel);
}

std::vector<std::int64_t> users_with_channels(sql::Connection& db) {
  return all(db.query("SELECT DISTINCT user_id FROM channels"), first_integer);
}

void insert_channel(sql::Connection& db, const Channel& channel) {
  db.run("INSERT INTO channels VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, '', NULL, NULL, 0, '')",
         channel.user_id, channel.name, channel.kind, channel.origin, sql::Blob{channel.sealed},
         channel.ca_pem, channel.may_be_private);
}

bool update_channel(sql::Connection& db, const Channel& channel) {
  return db.run(
             "UPDATE channels SET told = ?, arrived = ?, tried = ?, failures = ?, problem = ? "
             "WHERE id = ?",
             join(channel.told, " "), channel.arrived, channel.tried, channel.failures,
             channel.problem, channel.id) == 1;
}

void delete_channel(sql::Connection& db, std::int64_t id) {
  db.run("DELETE FROM channels WHERE id = ?", id);
}

NoticeTimes notice_times(sql::Connection& db, std::int64_t user_id) {
  auto row = db.query("SELECT quiet, gather, every FROM notice_times WHERE user_id = ?", user_id);
  if (!row.next()) return {};
  return {row.text(0), Seconds(row.integer(1)), Seconds(row.integer(2))};
}

void set_notice_times(sql::Connection& db, std::int64_t user_id, const NoticeTimes& times) {
  db.run("INSERT OR REPLACE INTO notice_times VALUES (?, ?, ?, ?)", user_id, times.quiet,
         times.gather.count(), times.every.count());
}

std::vector<Waiting> waiting_for(sql::Connection& db, std::int64_t user_id, Time now) {
  return all(db.query("SELECT substr(state, 1, 1) || number, updated "
                      "FROM actions INDEXED BY actions_by_state "
                      "WHERE state IN ('held', 'unknown') AND user_id = ? "
                      "AND (state = 'unknown' OR expires > ?) ORDER BY number",
                      user_id, now),
             read_waiting);
}

}  // namespace store
}  // namespace postern
