#include "gateway/features/actions/queue.hpp"

#include <map>
#include "gateway/base/rows.hpp"
#include "gateway/features/automation/store.hpp"
#include "gateway/features/mail/mirror/index/terms.hpp"

namespace postern {

namespace store {

std::vector<Queued> held_queue(sql::Connection& db, std::int64_t user_id) {
  std::vector<Queued> queue;
  auto rows = db.query(
      "SELECT id, number, token_id FROM actions INDEXED BY actions_by_state WHERE state = 'held' "
      "AND user_id = ? "
      "AND kind <> 'memory' AND id NOT IN (SELECT id FROM rejections)",
      user_id);
  std::map<std::int64_t, std::int64_t> first;
  while (rows.next()) {
    const auto& added = queue.emplace_back(Queued{rows.text(0), rows.integer(1), rows.integer(2)});
    const auto [entry, is_new] = first.try_emplace(added.token_id, added.number);
    entry->second = std::min(entry->second, added.number);
    if (is_new) entry->second = place_of_run(db, added.token_id).value_or(added.number);
  }
  std::ranges::sort(queue, {},
                    [&](const Queued& one) { return std::pair(first[one.token_id], one.number); });
  return queue;
}

Strings unassessed(sql::Connection& db) {
  return all(
      db.query(
          "SELECT id FROM actions INDEXED BY actions_by_state WHERE state = 'held' AND id NOT IN "
          "(SELECT id FROM assessments WHERE line <> '')"),
      first_text);
}

std::vector<Action> history(sql::Connection& db, std::int64_t user_id, const HistoryQuery& query) {
  const auto folded = mirror::fold(query.words);
  const auto words = split(folded, ' ');
  auto rows = db.query(
      "SELECT number, iif(?6, (SELECT title || ' ' || recipients || ' ' || coalesce(payload ->> "
      "'words', payload ->> 'changes', '') || ' ' || "
      "(SELECT name FROM tokens WHERE id = token_id) || ' ' || coalesce((SELECT line ->> 'name' "
      "FROM assessments s WHERE s.id = a.id AND line <> ''), '') "
      "FROM action_versions v WHERE v.action = number AND v.version = a.version), '') "
      "FROM actions a INDEXED BY actions_by_user WHERE user_id = ?1 AND updated <= ?2 AND (updated "
      "< ?2 OR number < ?3) "
      "AND state <> 'held' AND ?4 IN ('', state) AND ?5 IN ('', kind) ORDER BY updated DESC, "
      "number DESC",
      user_id, query.updated, query.number, query.state, query.kind, !trim(folded).empty());
  std::vector<Action> found;
  while (found.size() < query.limit && rows.next()) {
    const auto text = mirror::fold(rows.view(1));
    if (std::ranges::any_of(words, [&](auto word) { return text.find(word) == npos; })) continue;
    found.push_back(action_by_number(db, rows.integer(0)).value());
  }
  return found;
}

}  // namespace store

}  // namespace postern
