// Where and when owners are told that something waits, and what they have been told.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

struct Channel {
  std::int64_t id = 0;
  std::int64_t user_id = 0;
  std::string name;
  std::string kind;    // "ntfy" or "webhook".
  std::string origin;  // The rest of the URL may be a secret.
  std::string sealed;  // The request's target, and the token or the signing key.
  std::string ca_pem;
  bool may_be_private = false;  // Whoever owns the home set it.

  Strings told;  // The keys of what was waiting at the last notice that arrived.
  std::optional<Time> arrived;
  std::optional<Time> tried;
  std::int64_t failures = 0;  // Tries since then.
  std::string problem;
};

struct NoticeTimes {
  std::string quiet;  // "22:00-07:00", or empty.
  Seconds gather{15};
  Seconds every = std::chrono::minutes(5);
};

// An action that needs its owner.
struct Waiting {
  std::string key;
  Time since;
};

namespace store {

std::vector<Channel> channels(sql::Connection& db, std::int64_t user_id);
std::vector<std::int64_t> users_with_channels(sql::Connection& db);
void insert_channel(sql::Connection& db, const Channel& channel);
// Stores how its notices have gone. False if it has been removed.
bool update_channel(sql::Connection& db, const Channel& channel);
void delete_channel(sql::Connection& db, std::int64_t id);

NoticeTimes notice_times(sql::Connection& db, std::int64_t user_id);
void set_notice_times(sql::Connection& db, std::int64_t user_id, const NoticeTimes& times);

// Those that are held, or whose outcome is unknown.
std::vector<Waiting> waiting_for(sql::Connection& db, std::int64_t user_id, Time now);

}  // namespace store
}  // namespace postern
