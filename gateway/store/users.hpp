// People, and their sessions in the dashboard.
#pragma once

#include <optional>
#include <string>
#include <vector>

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

namespace store {

std::optional<User> user_by_id(sql::Connection& db, std::int64_t id);
std::optional<User> user_by_name(sql::Connection& db, std::string_view name);
std::vector<User> users(sql::Connection& db);
void insert_user(sql::Connection& db, const User& user);
void update_user(sql::Connection& db, const User& user);
// With everything of theirs but their audit entries.
void delete_user(sql::Connection& db, std::int64_t id);

// Also drops the sessions that have expired.
void insert_session(sql::Connection& db, std::string_view hash, std::int64_t user_id, Time now,
                    Time expires);
std::optional<User> session_user(sql::Connection& db, std::string_view hash, Time now);
void delete_session(sql::Connection& db, std::string_view hash);
void delete_sessions(sql::Connection& db, std::int64_t user_id);

}  // namespace store
}  // namespace postern
