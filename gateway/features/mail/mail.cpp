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

// Both views are asked each time, so that what is missing costs about as long as what is withheld.
std::optional<Strings> Mail::withheld(const Caller& caller, const json::object& named) {
  constexpr std::size_t kMostNamed = 20;
  const auto all = mailboxes.owner_view(caller.user.id);
  const auto seen = mailboxes.view(caller);
  auto ids = strings_at(named, "ids");
  for (const auto* key : {"id", "reply_to_id", "forward_id", "about_id"})
    ids.insert(ids.begin(), text_at(named, key));
  if (const auto thread = text_at(named, "thread_id"); !thread.empty())
    ids = mapped(all.thread(thread), &mirror::Summary::id);
  ids.resize(std::min(ids.size(), kMostNamed));
  std::erase_if(
      ids, [&](const std::string& id) { return id.empty() || all.holds(id) == seen.holds(id); });
  const auto has_folder = [name = text_at(named, "folder")](const mirror::View& view) {
    return !name.empty() && std::ranges::any_of(view.folders(), [&](const auto& one) {
      return one.folder.is_called(name);
    });
  };
  return !ids.empty() || has_folder(all) != has_folder(seen) ? std::optional(ids) : std::nullopt;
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
