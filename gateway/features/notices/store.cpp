#include "gateway/features/notices/store.hpp"

#include "gateway/base/rows.hpp"

namespace postern {

namespace store {
namespace {

// The column `told` starts with "@" and the time at which the channel began. In the column
// `failures`, this number marks a subscription that is gone.
constexpr std::int64_t kGoneMark = -1;

std::string told_column(const Channel& channel) {
  auto words = channel.told;
  if (channel.began != Time()) words.insert(words.begin(), cat('@', to_unix(channel.began)));
  return join(words, " ");
}

Channel read_channel(const sql::Rows& row) {
  Channel channel{.id = row.integer(0),
                  .user_id = row.integer(1),
                  .name = row.text(2),
                  .kind = row.text(3),
                  .origin = row.text(4),
                  .sealed = row.text(5),
                  .ca_pem = row.text(6),
                  .may_be_private = row.integer(7) != 0,
                  .told = unpack(row.view(8), ' '),
                  .arrived = row.optional_time(9),
                  .tried = row.optional_time(10),
                  .failures = std::max<std::int64_t>(row.integer(11), 0),
                  .problem = row.text(12),
                  .gone = row.integer(11) == kGoneMark};
  if (auto& told = channel.told; !told.empty() && told.front().starts_with('@')) {
    channel.began = from_unix(parse_integer(told.front().substr(1)).value_or(0));
    told.erase(told.begin());
  }
  return channel;
}

HeldAction read_held(const sql::Rows& row) {
  return {row.integer(0), row.text(1), row.time(2), row.integer(3) != 0};
}

}  // namespace

std::vector<Channel> channels(sql::Connection& db, std::int64_t user_id) {
  return all(db.query("SELECT * FROM channels WHERE user_id = ? ORDER BY id", user_id),
             read_channel);
}

std::vector<std::int64_t> users_with_channels(sql::Connection& db) {
  return all(db.query("SELECT DISTINCT user_id FROM channels"), first_integer);
}

void insert_channel(sql::Connection& db, const Channel& channel) {
  db.run("INSERT INTO channels VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, 0, '')",
         channel.user_id, channel.name, channel.kind, channel.origin, sql::Blob{channel.sealed},
         channel.ca_pem, channel.may_be_private, told_column(channel));
}

bool update_channel(sql::Connection& db, const Channel& channel) {
  return db.run(
             "UPDATE channels SET told = ?, arrived = ?, tried = ?, failures = ?, problem = ? "
             "WHERE id = ?",
             told_column(channel), channel.arrived, channel.tried,
             channel.gone ? kGoneMark : channel.failures, channel.problem, channel.id) == 1;
}

void update_told(sql::Connection& db, const Channel& channel) {
  db.run("UPDATE channels SET told = ? WHERE id = ?", told_column(channel), channel.id);
}

void begin_channels(sql::Connection& db, Time now) {
  db.run("UPDATE channels SET told = trim('@' || ? || ' ' || told) WHERE told NOT LIKE '@%'", now);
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

std::vector<HeldAction> held_for(sql::Connection& db, std::int64_t user_id, Time now) {
  return all(
      db.query("SELECT number, id, updated, scheduled NOT NULL AND problem <> '' FROM actions "
               "INDEXED BY actions_by_state "
               "WHERE state = 'held' AND user_id = ? AND expires > ? AND kind NOT IN ('memory', "
               "'message') "
               "AND id NOT IN (SELECT id FROM rejections) ORDER BY number",
               user_id, now),
      read_held);
}

std::vector<HeldAction> withheld_drafts(sql::Connection& db, std::int64_t user_id) {
  return all(
      db.query(
          "SELECT number, id, updated, 0 FROM drafts WHERE user_id = ? AND closed = '' "
          "AND filing = 'withheld' AND action_id = '' AND id NOT IN (SELECT id FROM rejections)",
          user_id),
      read_held);
}

std::vector<std::int64_t> under_way_for(sql::Connection& db, std::int64_t user_id) {
  return all(db.query("SELECT number FROM actions INDEXED BY actions_by_state "
                      "WHERE state IN ('approved', 'sending') AND user_id = ?",
                      user_id),
             first_integer);
}

}  // namespace store
}  // namespace postern
