#include "gateway/core/identity/users.hpp"

#include "gateway/base/rows.hpp"

#define SELECT_USERS \
  "SELECT id, name, password_hash, admin, paused, time_zone, working_hours FROM users "

namespace postern::store {
namespace {

User read_user(const sql::Rows& row) {
  return {row.integer(0),      row.text(1), row.text(2), row.integer(3) != 0,
          row.integer(4) != 0, row.text(5), row.text(6)};
}

Session read_session(const sql::Rows& row) {
  return {row.text(0), row.integer(1), row.time(2), row.time(3), row.text(4), row.text(5)};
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

bool has_users(sql::Connection& db) { return db.integer("SELECT 1 FROM users").has_value(); }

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

void insert_session(sql::Connection& db, const Session& session) {
  db.run("DELETE FROM sessions WHERE expires <= ?", session.created);
  db.run("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?)", sql::Blob{session.hash}, session.user_id,
         session.created, session.expires, session.method, session.browser);
}

std::vector<Session> sessions(sql::Connection& db, std::int64_t user_id, Time now) {
  return all(db.query("SELECT hash, user_id, created, expires, method, browser FROM sessions "
                      "WHERE user_id = ? AND expires > ? ORDER BY rowid DESC",
                      user_id, now),
             read_session);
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

void delete_sessions(sql::Connection& db, std::int64_t user_id, std::string_view but_hash) {
  db.run("DELETE FROM sessions WHERE user_id = ? AND hash IS NOT ?", user_id, sql::Blob{but_hash});
}

}  // namespace postern::store
