// What must outlive a mirror's file, so that the next one can tell new mail from old.
#pragma once

#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern::mirror {

struct LedgerEntry {
  std::string id;
  std::int64_t serial = 0;  // 0: it was never new mail.
  Time received;
};

struct Ledger {
  std::optional<Time>
      first_sync;  // Nothing that was received earlier is new. Unset: there was none.
  std::vector<LedgerEntry> entries;  // All the mail of the last days, and the new mail of more.
};

// Where the ledger is kept. Without these, a rebuilt mirror starts as a first one does.
struct LedgerKeeper {
  std::function<Ledger()> load;
  std::function<void(const Ledger& more)> add;
};

}  // namespace postern::mirror
