#include "gateway/store/users.hpp"

#include "gateway/store/rows.hpp"

#define SELECT_USERS \
  "SELECT id, name, password_hash, admin, paused, time_zone, working_hours FROM users "

namespace postern::store {
namespace {

User read_user(const sql::Rows& row) {
  return {row.integer(0),      row.text(1), row.text(2), row.integer(3) != 0,
          row.integer(4) != 0, row.text(5), row.text(6)};
}

}  // namespace

std::optional<User> user_by_id(sql::Connection& db, std::int64_t id) {
  return first(db.query(SELECT_USERS "WHERE id = ?", id), read_user);
}

std::optional<User> user_by_name(sql::Connection& db, std::string_view name) {
  return first(db.query(SELECT_USERS "WHERE name = ?", name), read_user);
}

std::vector<User> users(sql::Connection& db) {
  return all(db.query(SELECT_USERS "ORDER BY name"), read_user);
}

void insert_user(sql::Connection& db, const User& user) {
  db.run("INSERT INTO users VALUES (NULL, ?, ?, ?, ?, ?, ?)", user.name, user.password_hash,
         user.admin, user.paused, user.time_zone, user.working_hours);
}

void update_user(sql::Connection& db, const User& user) {
  db.run(
      "UPDATE users SET password_hash = ?, admin = ?, paused = ?, time_zone = ?, "
      "working_hours = ? WHERE id = ?",
      user.password_hash, user.admin, user.paused, user.time_zone, user.working_hours, user.id);
}

void delete_user(sql::Connection& db, std::int64_t id) {
  db.run("DELETE FROM users WHERE id = ?", id);
}

void insert_session(sql::Connection& db, std::string_view hash, std::int64_t user_id, Time now,
                    Time expires) {
  db.run("DELETE FROM sessions WHERE expires <= ?", now);
  db.run("INSERT INTO sessions VALUES (?, ?, ?, ?)", sql::Blob{hash}, user_id, now, expires);
}

std::optional<User> session_user(sql::Connection& db, std::string_view hash, Time now) {
  return first(db.query(SELECT_USERS
                        "WHERE id = (SELECT user_id FROM sessions WHERE hash = ? AND expires > ?)",
                        sql::Blob{hash}, now),
               read_user);
}

void delete_session(sql::Connection& db, std::string_view hash) {
  db.run("DELETE FROM sessions WHERE hash = ?", sql::Blob{hash});
}

void delete_sessions(sql::Connection& db, std::int64_t user_id) {
  db.run("DELETE FROM sessions WHERE user_id = ?", user_id);
}

}  // namespace postern::store
