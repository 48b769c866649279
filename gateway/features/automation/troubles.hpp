// What is wrong with a user's agents, for the dashboard and for notices.
#pragma once

#include "gateway/features/automation/store.hpp"

namespace postern {

struct AgentTrouble {
  enum Kind { failing, expiring, replayed, upstream };
  Kind kind = failing;
  std::int64_t token_id = 0;
  std::string key;  // The same for as long as it lasts.
  Time since;
  std::string words, remedy;
  // The dashboard's page for that remedy, and the `id` or the `name` that it takes.
  std::string page, parameter, value;
};

// Automations whose latest run of the last week has failed, tokens that expire within a week, and
// those that were revoked in the last week since a copy of their sign-in was used. And MCP
// servers that fail, or whose tools have changed.
std::vector<AgentTrouble> agent_troubles(sql::Connection& db, std::int64_t user_id, Time now);

}  // namespace postern
