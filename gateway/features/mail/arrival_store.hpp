// Keeps the mirrors' ledgers in the state.
#pragma once

#include "gateway/core/core.hpp"
#include "gateway/features/mail/mirror/store/ledger.hpp"

namespace postern {

mirror::LedgerKeeper ledger_keeper(Core& core, std::int64_t account_id);

}  // namespace postern
