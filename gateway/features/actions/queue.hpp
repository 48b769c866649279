// What the owner's lists hold. These read ids and numbers alone, since a queue can be long.
#pragma once

#include "gateway/core/outbox/actions.hpp"

namespace postern {

namespace store {

struct Queued {
  std::string id;
  std::int64_t number = 0;
  std::int64_t token_id = 0;
};
// Without proposed memories, and those that are about to be rejected. The actions of one token, and
// so of one run, stand together where the first of them is, or the card that the run came from.
std::vector<Queued> held_queue(sql::Connection& db, std::int64_t user_id);
// The held actions of all users that have no stored warnings.
Strings unassessed(sql::Connection& db);

struct HistoryQuery {
  std::string words;  // All must stand in its title, recipients, text or agent's name.
  std::string state, kind;
  Time updated = Time::max();  // It starts before this time and number.
  std::int64_t number = INT64_MAX;
  std::size_t limit = 0;
};
// Of all that are not held, the last changed first.
std::vector<Action> history(sql::Connection& db, std::int64_t user_id, const HistoryQuery& query);

}  // namespace store

}  // namespace postern
