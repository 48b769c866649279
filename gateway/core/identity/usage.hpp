// What agents have done, beside their actions: quotas used, mail read, keys given.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

// Something that a token was shown.
struct Shown {
  static constexpr std::string_view kLine{};  // Its line in a list.
  static constexpr std::string_view kText = "text";

  static constexpr std::string_view kCopy = "copy:";  // Before the hash of `copy`.
  // What a run read beside mail. These have no `mail_id`.
  static constexpr std::string_view kCalendar = "calendar";
  static constexpr std::string_view kServices = "services";
  static constexpr std::string_view kOwner = "owner";  // A note or an answer of theirs.
  std::string mail_id;
  std::string part;
  // Of a text that no mirror holds: its account or service, and the text with its origin, as JSON.
  std::string source, copy;
};

struct KeyedRequest {
  std::string request_hash;
  std::string result_id;
};

// For a day. A use dated more than a day ahead was dated by a wrong clock, and would never end.
inline bool still_counts(std::optional<Time> used, Time now) {
  return used && std::chrono::abs(now - *used) < std::chrono::days(1);
}

namespace store {

// When the quota was used for the `nth` latest time, counting from 1.
std::optional<Time> nth_latest_use(sql::Connection& db, std::int64_t token_id,
                                   std::string_view quota, std::int64_t nth);
// Also forgets a use or two from before `forget_before`, or as far ahead, to keep the table small.
void add_use(sql::Connection& db, std::int64_t token_id, std::string_view quota, Time now,
             Time forget_before);

// `root_id` is Caller::family_id().
void add_shown(sql::Connection& db, std::int64_t root_id, const Shown& shown, Time now);
bool was_shown(sql::Connection& db, std::int64_t root_id, const Shown& shown);

std::optional<KeyedRequest> keyed_request(sql::Connection& db, std::int64_t token_id,
                                          std::string_view key);
void add_keyed_request(sql::Connection& db, std::int64_t token_id, std::string_view key,
                       const KeyedRequest& request);

}  // namespace store
}  // namespace postern
