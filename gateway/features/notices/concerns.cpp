#include "gateway/features/notices/concerns.hpp"

#include <set>

#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/automation/troubles.hpp"
#include "gateway/features/questions/questions.hpp"
#include "gateway/features/registry/action_lists.hpp"
#include "policy/values/enums.hpp"

namespace postern {
namespace {

constexpr Seconds kLongestSyncLook{30};
constexpr Seconds kSyncPatience = std::chrono::minutes(10);
constexpr int kFailedPolls = 10;
constexpr int kGoodPolls = 2;

// One failed try is often a passing fault, and what the owner has settled is no news to them.
bool is_worth_telling(const Action& action) {
  constexpr std::int64_t kTries = 3;
  const bool under_way = action.state == State::approved || action.state == State::sending;
  const auto tries = action.attempts - (action.state == State::sending ? 1 : 0);
  return !action.settled && (!under_way || action.attempts == 0 || tries >= kTries);
}

// Channels store these keys.
std::string action_key(State state, std::int64_t number) {
  return cat(state_name(state).front(), number);
}

Concern trouble_with(const Action& action) {
  // One that is stuck changes its state and its time with every try.
  const bool stuck = action.state == State::approved || action.state == State::sending;
  return {action_key(stuck ? State::approved : action.state, action.number),
          stuck ? action.dispatched.value_or(action.updated) : action.updated, Concern::trouble,
          "/actions/" + action.id, !stuck && action.state != State::unknown};
}

}  // namespace

Concerns concerns_of_actions(sql::Connection& db, std::int64_t user_id, Time now) {
  Concerns all;
  for (const auto& action : store::troubled_actions(db, user_id, now)) {
    if (is_worth_telling(action)) all.open.push_back(trouble_with(action));
  }
  for (const auto& message : store::unread_messages(db, user_id)) {
    if (message.urgent)
      all.open.push_back(
          {cat('!', message.number), message.created, Concern::urgent, "/actions/" + message.id});
  }
  for (const auto& trouble : agent_troubles(db, user_id, now)) {
    constexpr std::pair<AgentTrouble::Kind, std::pair<Concern::Kind, const char*>> kTold[] = {
        {AgentTrouble::failing, {Concern::automation, "/agents/automations"}},
        {AgentTrouble::expiring, {Concern::token, "/agents"}},
        {AgentTrouble::upstream, {Concern::upstream, "/settings/upstreams"}},
        {AgentTrouble::replayed, {Concern::replay, "/agents"}}};
    const auto [kind, page] = value_for(kTold, trouble.kind);
    all.open.push_back({trouble.key, trouble.since, kind, page});
  }
  for (const auto& draft : store::withheld_drafts(db, user_id)) {
    all.open.push_back({action_key(State::held, -draft.number), draft.since, Concern::held,
                        "/drafts/" + draft.id});
  }
  for (const auto& action : store::held_for(db, user_id, now)) {
    all.open.push_back({action_key(State::held, action.number) +
                            (action.again ? cat('.', to_unix(action.since)) : ""),
                        action.since, Concern::held, "/actions/" + action.id});
  }
  for (const auto number : store::under_way_for(db, user_id)) {
    all.unsettled.push_back(action_key(State::approved, number));
  }
  return all;
}

Concerns Concerns::for_channel(const Channel& channel) const {
  auto own = *this;
  std::erase_if(own.open, [&](const Concern& concern) {
    return concern.is_past && concern.since < channel.began;
  });
  return own;
}

Strings Concerns::still_told(const Channel& channel) const {
  std::set<std::string_view> current(unsettled.begin(), unsettled.end());
  for (const auto& concern : open) current.insert(concern.key);
  auto told = channel.told;
  // An action is held again when its owner takes an approval back, which is no news to them.
  std::erase_if(told, [&](const std::string& key) {
    return !current.contains(key) && !key.starts_with(state_name(State::held).front());
  });
  return told;
}

Strings Concerns::told_after_notice(const Channel& channel) const {
  auto told = mapped(open, &Concern::key);
  for (const auto& key : unsettled) {
    if (contains(channel.told, key) && !contains(told, key)) told.push_back(key);
  }
  return told;
}

Notice Concerns::notice_for(const Channel& channel) const {
  const std::set<std::string_view> told(channel.told.begin(), channel.told.end());
  Notice notice;
  const Concern* first = nullptr;
  for (const auto& concern : open) {
    if (concern.kind == Concern::held) ++notice.held;
    if (told.contains(concern.key)) continue;
    if (concern.kind == Concern::urgent) ++notice.urgent;
    if (concern.kind == Concern::trouble) ++notice.troubled;
    if (concern.kind == Concern::account) ++notice.accounts;
    if (concern.kind == Concern::automation) ++notice.automations;
    if (concern.kind == Concern::token) ++notice.tokens;
    if (concern.kind == Concern::replay) ++notice.replays;
    if (concern.kind == Concern::upstream) ++notice.servers;
    if (first == nullptr || concern.kind < first->kind) first = &concern;
  }
  if (first != nullptr) notice.link = first->page;
  return notice;
}

Seconds SyncHistory::interval() const { return std::clamp(poll_, Seconds(1), kLongestSyncLook); }

void SyncHistory::look(const std::map<std::int64_t, std::optional<bool>>& failing, Time now) {
  // While the machine was asleep, nothing was tried.
  const auto passed = std::clamp(now - last_, Seconds(0), 2 * interval());
  last_ = now;
  std::erase_if(spells_, [&](const auto& entry) { return !failing.contains(entry.first); });
  for (const auto& [id, fails] : failing) {
    auto& spell = spells_[id];
    spell = spell.failing == fails ? Spell{fails, spell.began, spell.lasted + passed}
                                   : Spell{fails, now};
  }
}

void SyncHistory::add_to(Concerns& concerns) const {
  // Where syncs are rare, one failure stands until the next sync.
  const auto patience = std::min(kFailedPolls * poll_, kSyncPatience + poll_);
  for (const auto& [id, spell] : spells_) {
    auto key = cat("sync", id);
    if (spell.failing == true && spell.lasted >= patience) {
      concerns.open.push_back({std::move(key), spell.began, Concern::account, "/settings"});
    } else if (spell.failing != false || spell.lasted < kGoodPolls * interval()) {
      concerns.unsettled.push_back(std::move(key));
    }
  }
}

}  // namespace postern
