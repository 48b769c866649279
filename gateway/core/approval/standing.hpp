// Standing approvals: rules that an owner wrote, under which an automation's replies may leave.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

struct Standing {
  std::string id;
  std::int64_t automation_id = 0;
  Strings recipients;  // Address patterns.
  Strings released;    // Sources beside mail that a run may have read: see Shown.
  std::int64_t per_day = 0;
  Seconds delay{0};
  Time created;
  Time expires;
};

namespace store {

std::vector<Standing> standings(sql::Connection& db, std::int64_t automation_id);
// Whether it exists, is not over at that time, and its automation is not paused.
bool standing_holds(sql::Connection& db, std::string_view id, Time at);
void insert_standing(sql::Connection& db, const Standing& standing);
void delete_standing(sql::Connection& db, std::string_view id);

}  // namespace store

}  // namespace postern
