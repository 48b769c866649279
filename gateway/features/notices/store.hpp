// Where and when owners are told that something waits, and what they have been told.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

struct Channel {
  std::int64_t id = 0;
  std::int64_t user_id = 0;
  std::string name;
  std::string kind;    // "ntfy", "webhook" or "push".
  std::string origin;  // The rest of the URL may be a secret.
  std::string sealed;  // The request's target, and its token, signing key or browser's keys.
  std::string ca_pem;
  bool may_be_private = false;  // Whoever owns the home set it.

  Time began;    // What failed before this is not announced.
  Strings told;  // The keys of the concerns that it has had a notice of.
  std::optional<Time> arrived;
  std::optional<Time> tried;
  std::int64_t failures = 0;  // Tries since then.
  std::string problem;
  bool gone = false;  // Its push service says so, and it is not tried again.
};

struct NoticeTimes {
  std::string quiet;  // "22:00-07:00", or empty.
  Seconds gather{15};
  Seconds every = std::chrono::minutes(5);
};

struct HeldAction {
  std::int64_t number = 0;
  std::string id;
  Time since;
  bool again = false;  // Postern has held it again, after it was scheduled.
};

namespace store {

std::vector<Channel> channels(sql::Connection& db, std::int64_t user_id);
std::vector<std::int64_t> users_with_channels(sql::Connection& db);
void insert_channel(sql::Connection& db, const Channel& channel);
// Stores how its notices have gone. False if it has been removed.
bool update_channel(sql::Connection& db, const Channel& channel);
void update_told(sql::Connection& db, const Channel& channel);
// For those that were stored without the time at which they began.
void begin_channels(sql::Connection& db, Time now);
void delete_channel(sql::Connection& db, std::int64_t id);

NoticeTimes notice_times(sql::Connection& db, std::int64_t user_id);
void set_notice_times(sql::Connection& db, std::int64_t user_id, const NoticeTimes& times);

// The oldest first.
std::vector<HeldAction> held_for(sql::Connection& db, std::int64_t user_id, Time now);
std::vector<HeldAction> withheld_drafts(sql::Connection& db, std::int64_t user_id);
// The numbers of the actions that are approved and not finished.
std::vector<std::int64_t> under_way_for(sql::Connection& db, std::int64_t user_id);

}  // namespace store
}  // namespace postern
