// What one user may see of the audit log, and of what their tokens read.
#pragma once

#include "gateway/core/audit/store.hpp"

namespace postern {

// Empty fields match everything.
struct TrailSearch {
  static constexpr std::size_t kMostWords = 4;
  Strings words;      // Each must be part of some cell.
  std::string token;  // With those narrowed from it.
  std::string verdict;
  std::optional<Time> until;
  std::int64_t before = INT64_MAX;  // An entry's number.
};

struct Outcomes {
  std::int64_t held = 0, approved = 0, edited = 0, denied = 0;
};

// The log names people, and keeps the entries of those who were removed. A trail starts where its
// user was added, so that a later user of the same name inherits nothing.
class Trail {
 public:
  Trail(sql::Connection& db, std::string user);

  // These two give the newest first.
  std::vector<AuditEntry> search(const TrailSearch& search, std::size_t limit) const;
  std::vector<AuditEntry> denials(std::string_view token, Time from, Time to,
                                  std::size_t limit) const;
  // Where a time begins among the entries' numbers.
  std::int64_t first_from(Time time) const;
  // The entries of tokens, or of one with those narrowed from it, between two numbers. The newest
  // first, until `visit` says no.
  void each_call(std::string_view token, std::int64_t from, std::int64_t before,
                 const std::function<bool(const AuditEntry&)>& visit) const;
  // Denied is what was refused to an agent, or what the owner rejected.
  Outcomes outcomes(Time from, Time until) const;

 private:
  sql::Connection& db_;
  std::string user_;
  std::int64_t first_;
};

// By a grant, a quota or a pause. Not a failed run, and no mistake of the owner's.
bool is_refusal(const Event& event);

struct Readings {
  std::int64_t listed = 0, opened = 0, files = 0;
  std::vector<std::pair<std::string, Time>> latest;  // The ids of opened mails.
};

namespace store {

// Both take in the tokens that were narrowed from it, and give the newest first.
Readings readings(sql::Connection& db, std::int64_t family_id, std::size_t limit);
// The ids of its actions.
Strings requests(sql::Connection& db, std::int64_t token_id, std::size_t limit);

}  // namespace store
}  // namespace postern
