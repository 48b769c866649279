#include "gateway/features/mail/mail.hpp"

#include <iterator>

namespace postern {

Declarations Mail::declare() {
  std::vector<Tool> all;
  for (const auto declare :
       {tools::searching, tools::reading, tools::attachments, tools::writing}) {
    std::ranges::move(declare(for_agents), std::back_inserter(all));
  }
  return {std::move(all), {&send, &organize}, {}};
}

// An action has one account, but organising may change mail in several. Each such action that
// changes mail in this account becomes this account's, and so is withdrawn or erased with it.
void Mail::erase_account(Tx& tx, const Account& account) {
  tx.db.run(
      "UPDATE actions SET account_id = ? WHERE kind = ? AND user_id = ? AND EXISTS ("
      "SELECT 1 FROM action_versions v, json_each(v.payload, '$.changes') c "
      "WHERE v.action = number AND c.value ->> 'account' = ?)",
      account.id, organize.name, account.user_id, account.name);
}

}  // namespace postern
