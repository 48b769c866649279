// What each agent did on each day, gathered from the audit log. It holds ids alone.
#pragma once

#include "gateway/base/zones.hpp"
#include "gateway/features/activity/trail.hpp"

namespace postern {

struct DiaryEntry {
  Time day;
  std::string agent;  // With its runs, and the tokens narrowed from it.
  // Each once, the latest first:
  Strings read, listed;  // Mails whose text it got, and those that it saw only in a list.
  Strings actions;
  std::vector<AuditEntry> refused;
  std::int64_t calendar_looks = 0;
};

struct DiaryQuery {
  std::string agent;
  std::optional<Time> from, until;
  std::int64_t before = INT64_MAX;  // An entry's number.
  // If set, only what has an id or an address that it accepts.
  std::function<bool(const std::string&)> concerns;
};

struct Diary {
  std::vector<DiaryEntry> entries;    // The latest day first.
  std::optional<std::int64_t> older;  // The `before` of the next page.
  bool is_cut = false;                // That page goes on with the same day.
};

// At most a week of days on which something happened.
Diary diary_of(const Trail& trail, const WallClock& clock, const DiaryQuery& query);

}  // namespace postern
