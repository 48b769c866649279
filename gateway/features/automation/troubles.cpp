#include "gateway/features/automation/troubles.hpp"

#include "gateway/features/models/store.hpp"
#include "gateway/features/oauth/store.hpp"
#include "gateway/features/registry/history.hpp"
#include "gateway/features/runs/store.hpp"
#include "gateway/features/upstreams/store.hpp"
#include "policy/grant.hpp"

namespace postern {
namespace {

constexpr Seconds kWeek = std::chrono::days(7);

AgentTrouble failure_of(sql::Connection& db, const Token& token,
                        const std::vector<AutomationRun>& failures) {
  const auto& latest = failures.front();
  const auto& first = failures.back();
  const auto problem = store::model_use(db, latest.token_id.value_or(0)).problem;
  AgentTrouble trouble{
      AgentTrouble::failing,
      token.id,
      first.id,
      first.ended.value_or(first.created),
      cat("The automation ", token.name, " has failed",
          failures.size() > 1 ? cat(' ', failures.size(), " times in a row. ") : ". ",
          problem.empty() ? latest.why : problem),
      "See the run",
      "agents/run",
      "id",
      latest.id};
  const auto models = policy::parse_grant_json(token.grant).value().models;
  if (problem.ends_with("the key.") && models.size() == 1) {
    std::tie(trouble.remedy, trouble.page, trouble.parameter, trouble.value) =
        std::tuple("Enter a new key", "settings/models/key", "name", models.front().name);
  } else if (!problem.empty()) {
    std::tie(trouble.remedy, trouble.page, trouble.parameter, trouble.value) =
        std::tuple("Change its model", "agents/automation/change", "name", token.name);
  }
  return trouble;
}

}  // namespace

std::vector<AgentTrouble> agent_troubles(sql::Connection& db, std::int64_t user_id, Time now) {
  std::vector<AgentTrouble> all;
  for (const auto& server : store::upstream_conditions(db, user_id)) {
    const auto add = [&](std::string_view what, Time since, std::string_view words,
                         const char* remedy) {
      all.push_back({AgentTrouble::upstream, 0, cat("upstream", server.id, what), since,
                     cat("The MCP server ", server.name, words), remedy, "settings/upstream",
                     "name", server.name});
    };
    if (server.failed) add("failed", *server.failed, " has failed.", "See why");
    if (server.changed)
      add("changed", *server.changed,
          " has changed its tools. Agents lack those until you have looked.", "Review them");
  }
  for (const auto& ended : store::replayed_since(db, user_id, now - kWeek)) {
    const auto name = store::token_by_id(db, ended.token_id).value_or(Token()).name;
    all.push_back({AgentTrouble::replayed, ended.token_id, cat("replayed", ended.token_id),
                   ended.replayed.value_or(now),
                   cat("Postern revoked the token ", name,
                       ", because a secret of its sign-in was used twice. ",
                       "Someone may have a copy. Sign in again from the client."),
                   "See what it did", "agents/token", "id", cat(ended.token_id)});
  }
  for (const auto& token : store::root_tokens(db, user_id)) {
    const auto end = token.expires.value_or(Time::max());
    if (end <= now) continue;
    if (const auto automation = store::automation_by_id(db, token.id);
        automation && !automation->paused) {
      const auto failures = store::latest_failures(db, token.id, now - kWeek);
      if (!failures.empty()) all.push_back(failure_of(db, token, failures));
    }
    if (!token.expires || end > now + kWeek || store::is_sandboxed(db, token.id)) continue;
    // One that was made for a short while is meant to end soon.
    const auto span = policy::parse_grant_json(token.grant).value().expires.value_or(kWeek);
    const auto since = end - std::min(kWeek, span / 4);
    if (now < since || span < std::chrono::days(1)) continue;
    const auto days = std::chrono::round<std::chrono::days>(end - now).count();
    all.push_back({AgentTrouble::expiring, token.id, cat("token", token.id, '.', to_unix(end)),
                   since,
                   cat("The token ", token.name, " expires ",
                       days < 1 ? "within a day" : cat("in ", counted(days, "day")), "."),
                   "Renew it", "agents/token/renew", "id", cat(token.id)});
  }
  return all;
}

}  // namespace postern
