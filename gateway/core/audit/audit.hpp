// The record of every call and decision. Each entry's MAC covers the one before it, so that
// without the key no entry can be edited, removed or moved unseen. The head is sealed apart from
// the entries, in the same transaction, so that none can be cut off the end either.
#pragma once

#include "gateway/base/clock.hpp"
#include "gateway/core/audit/store.hpp"
#include "gateway/core/state/database.hpp"
#include "gateway/core/state/keys.hpp"

namespace postern {

struct Verification {
  std::int64_t entries = 0;  // The number of the last one.
  std::int64_t pruned = 0;   // Up to this one, retention has removed them.
  std::string head;          // "NUMBER:MAC". Saved elsewhere, it later shows a home rolled back.
  std::optional<std::int64_t> first_bad;
  std::string problem;
};

class Audit {
 public:
  Audit(const Keys& keys, Clock clock) : keys_(keys), clock_(std::move(clock)) {}

  // In the transaction of the change that it tells of: no record, no change.
  void append(Tx& tx, Event event) const;
  // `saved_head` is an earlier Verification::head, or empty. `db` is in a transaction that has
  // read nothing yet.
  Verification verify(sql::Connection& db, std::string_view saved_head) const;
  // Removes up to `most` of the oldest entries from before that time, and counts them. A sealed
  // checkpoint takes their place. Throws Error at an altered one, which stays as evidence.
  std::size_t prune(Tx& tx, Time before, std::size_t most) const;

  // The log is known, from outside the database, to have had that entry on the disk.
  void expect(std::int64_t number) const { expected_ = std::max(expected_.load(), number); }
  std::int64_t expected() const { return expected_; }
  // Stores the head again, so that a synced commit takes every entry to the disk. Gives its number.
  std::int64_t flush(Tx& tx) const;

 private:
  using Link = std::pair<std::int64_t, std::string>;  // An entry's number and MAC.
  Link sealed_link(sql::Connection& db, std::string_view name) const;
  void seal_link(Tx& tx, std::string_view name, const Link& link) const;
  // Where the log should end. The next entry follows that, so a cut leaves a gap for good.
  Link head(sql::Connection& db, std::int64_t at_least) const;
  std::string mac(const AuditEntry& entry, std::string_view previous) const;

  const Keys& keys_;
  Clock clock_;
  mutable std::atomic<std::int64_t> expected_ = 0;
};

}  // namespace postern
