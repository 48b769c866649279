#include "gateway/features/mail/mail.hpp"

#include <iterator>

namespace postern {

Declarations Mail::declare() {
  std::vector<Tool> all;
  for (const auto declare :
       {tools::searching, tools::reading, tools::attachments, tools::writing, tools::organizing}) {
    std::ranges::move(declare(for_agents), std::back_inserter(all));
  }
  return {std::move(all), {&send, &organize, &unsubscribe}, {}};
}

// An action has one account, but organising and unsubscribing may concern several. Each such
// action that concerns this account becomes this account's, and so is withdrawn or erased with it.
void Mail::erase_account(Tx& tx, const Account& account) {
  tx.db.run(
      "UPDATE actions SET account_id = ?1 WHERE kind IN (?2, ?3) AND user_id = ?4 AND EXISTS ("
      "SELECT 1 FROM action_versions v, json_each(v.payload, iif(kind = ?2, '$.changes', "
      "'$.requests')) c "
      "WHERE v.action = number AND c.value ->> 'account' = ?5)",
      account.id, organize.name, unsubscribe.name, account.user_id, account.name);
}

}  // namespace postern
