#include "gateway/features/mail/arrival_store.hpp"

namespace postern {
namespace {

// Counted back from the latest mail. An agent that stays away for longer, across a rebuild of the
// mirror, is not told of the older mail.
constexpr Seconds kLedgerSpan = std::chrono::days(90);

mirror::Ledger load_ledger(sql::Connection& db, std::int64_t account_id) {
  mirror::Ledger ledger;
  auto rows =
      db.query("SELECT mail_id, serial, received FROM arrivals WHERE account_id = ?", account_id);
  while (rows.next()) {
    if (rows.view(0).empty()) {
      ledger.first_sync = rows.time(2);
    } else {
      ledger.entries.push_back({rows.text(0), rows.integer(1), rows.time(2)});
    }
  }
  return ledger;
}

void add_to_ledger(sql::Connection& db, std::int64_t account_id, const mirror::Ledger& more,
                   Time now) {
  const auto add = [&](const mirror::LedgerEntry& entry) {
    // The account may have been removed during its sync.
    db.run("INSERT OR REPLACE INTO arrivals SELECT id, ?, ?, ? FROM accounts WHERE id = ?",
           entry.id, entry.serial, entry.received, account_id);
  };
  if (more.first_sync) add({.received = *more.first_sync});
  std::ranges::for_each(more.entries, add);
  if (more.entries.empty()) return;
  db.run("DELETE FROM arrivals WHERE account_id = ? AND received < ? AND mail_id <> ''", account_id,
         Time(std::min(now, more.entries.back().received) - kLedgerSpan));
}

}  // namespace

mirror::LedgerKeeper ledger_keeper(Core& core, std::int64_t account_id) {
  return {[&core, account_id] { return load_ledger(*core.db.read(), account_id); },
          [&core, account_id](const mirror::Ledger& more) {
            core.db.write([&](Tx& tx) { add_to_ledger(tx.db, account_id, more, core.now()); },
                          Survives::crash);
          }};
}

}  // namespace postern
