// The record of every call and decision. Each entry's MAC covers the one before it, so that
// without the key no entry can be edited, removed or moved unseen.
#pragma once

#include "gateway/base/clock.hpp"
#include "gateway/core/audit/store.hpp"
#include "gateway/core/state/database.hpp"
#include "gateway/core/state/keys.hpp"

namespace postern {

struct Verification {
  std::int64_t entries = 0;  // The number of the last one.
  std::int64_t pruned = 0;   // Up to this one, retention has removed them.
  std::string head;          // "NUMBER:MAC". Saved elsewhere, it later shows a cut tail.
  std::optional<std::int64_t> first_bad;
  std::string problem;
};

class Audit {
 public:
  Audit(const Keys& keys, Clock clock) : keys_(keys), clock_(std::move(clock)) {}

  // In the transaction of the change that it tells of: no record, no change.
  void append(Tx& tx, Event event) const;
  // `saved_head` is an earlier Verification::head, or empty.
  Verification verify(sql::Connection& db, std::string_view saved_head) const;
  // Removes up to `most` of the oldest entries from before that time, and counts them. A sealed
  // checkpoint takes their place. Throws Error at an altered one, which stays as evidence.
  std::size_t prune(Tx& tx, Time before, std::size_t most) const;

 private:
  // The number and MAC of the last entry that was pruned.
  std::pair<std::int64_t, std::string> checkpoint(sql::Connection& db) const;
  std::string mac(const AuditEntry& entry, std::string_view previous) const;

  const Keys& keys_;
  Clock clock_;
};

}  // namespace postern
