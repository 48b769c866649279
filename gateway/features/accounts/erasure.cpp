#include "gateway/features/accounts/erasure.hpp"
#include "gateway/core/identity/token_store.hpp"

namespace postern::store {

#define ORPHANED_ACTIONS                                                                        \
  "(SELECT number FROM actions WHERE EXISTS (SELECT 1 FROM erased_accounts) AND account_id IN " \
  "erased_accounts "                                                                            \
  "AND kind <> ?1 AND state NOT IN ('held', 'approved', 'sending'))"

void forget_reads_of(sql::Connection& db, const Account& account) {
  db.run(
      "DELETE FROM reads WHERE root_id IN (SELECT id FROM tokens WHERE user_id = ?) AND source = ? "
      "AND copy ->> 'kind' <> 'answer'",
      account.user_id, account.name);
}

void retire_name(sql::Connection& db, const Account& account) {
  const auto retire = [&](Strings& names) {
    for (auto& name : names) name += iequals(name, account.name) ? " (removed)" : "";
  };
  const auto retired = [&](std::string_view text) {
    auto grant = policy::parse_grant_json(text).value();
    if (grant.accounts) retire(*grant.accounts);
    return policy::to_json(grant);
  };
  // What a root token lacks, no token below it has.
  for (auto& token : tokens(db, account.user_id)) {
    if (token.parent_id) continue;
    retire(token.first_accounts);
    db.run("UPDATE tokens SET grant_json = ?, first_accounts = ? WHERE id = ?",
           retired(token.grant), join(token.first_accounts, "\n"), token.id);
    for (const auto& addition : additions(db, token.id, Time())) {
      db.run("UPDATE token_additions SET grant_json = ? WHERE token_id = ? AND grant_json = ?",
             retired(addition.grant), token.id, addition.grant);
    }
  }
}

void erase_history(sql::Connection& db, std::int64_t account_id) {
  db.run("INSERT OR IGNORE INTO erased_accounts VALUES (?)", account_id);
  erase_orphaned_actions(db);
}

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
  db.run(
      "DELETE FROM assessments WHERE id IN (SELECT id FROM actions WHERE number "
      "IN " ORPHANED_ACTIONS ")",
      ErasedKind::kName);
  return db.run(
      "UPDATE actions SET kind = ?1, version = 1, reason = '', why_held = '', note = '', "
      "not_before = NULL, troubled = 0 WHERE number IN " ORPHANED_ACTIONS,
      ErasedKind::kName);
}

}  // namespace postern::store
