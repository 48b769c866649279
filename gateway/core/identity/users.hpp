// People, and their sessions in the dashboard.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

struct User {
  std::int64_t id = 0;
  std::string name;
  std::string password_hash;
  bool admin = false;
  bool paused = false;
  std::string time_zone;
  std::string working_hours;
};

// A session in the dashboard.
struct Session {
  std::string hash;
  std::int64_t user_id = 0;
  Time created;
  Time expires;
  std::string method;   // How it began: "password", "passkey", "recovery code", "first login".
  std::string browser;  // In Postern's words.
};

namespace store {

std::optional<User> user_by_id(sql::Connection& db, std::int64_t id);
std::optional<User> user_by_name(sql::Connection& db, std::string_view name);
std::vector<User> users(sql::Connection& db);
bool has_users(sql::Connection& db);
void insert_user(sql::Connection& db, const User& user);
void update_user(sql::Connection& db, const User& user);
// With everything of theirs but their audit entries.
void delete_user(sql::Connection& db, std::int64_t id);

// Also drops the sessions that have expired.
void insert_session(sql::Connection& db, const Session& session);
// The newest first.
std::vector<Session> sessions(sql::Connection& db, std::int64_t user_id, Time now);
std::optional<User> session_user(sql::Connection& db, std::string_view hash, Time now);
void delete_session(sql::Connection& db, std::string_view hash);
void delete_sessions(sql::Connection& db, std::int64_t user_id, std::string_view but_hash = "");

}  // namespace store
}  // namespace postern
