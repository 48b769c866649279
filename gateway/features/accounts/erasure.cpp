#include "gateway/features/accounts/erasure.hpp"

namespace postern::store {

#define ORPHANED_ACTIONS                                                                   \
  "(SELECT number FROM actions WHERE account_id > 0 AND kind <> ?1 AND account_id NOT IN " \
  "(SELECT id FROM accounts) AND state NOT IN ('held', 'approved', 'sending'))"

bool has_orphaned_actions(sql::Connection& db) {
  return db.integer("SELECT EXISTS " ORPHANED_ACTIONS, ErasedKind::kName) == 1;
}

std::int64_t erase_orphaned_actions(sql::Connection& db) {
  if (db.run("DELETE FROM action_versions WHERE action IN " ORPHANED_ACTIONS, ErasedKind::kName) ==
      0)
    return 0;
  db.run(
      "INSERT INTO action_versions SELECT number, 1, '', '', '', '{}', x'' FROM " ORPHANED_ACTIONS,
      ErasedKind::kName);
  return db.run(
      "UPDATE actions SET kind = ?1, version = 1, reason = '', why_held = '', note = '', "
      "not_before = NULL WHERE number IN " ORPHANED_ACTIONS,
      ErasedKind::kName);
}

}  // namespace postern::store
