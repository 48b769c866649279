// What is pinned of other MCP servers, and what is wrong with them.
#pragma once

#include "gateway/base/sqlite.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct UpstreamCondition {
  std::int64_t id = 0;
  std::string name;
  std::optional<Time> changed;  // Since when its tools differ from the pinned ones.
  std::optional<Time> failed;
  std::string problem;  // It may quote the server.
};

namespace store {

// The pinned tools, and those that the server last listed.
std::pair<json::array, json::array> pins_of(sql::Connection& db, std::int64_t upstream_id);
void insert_pins(sql::Connection& db, std::int64_t upstream_id, const json::array& tools);
// `differ` is the time now if the two differ.
void update_pins(sql::Connection& db, std::int64_t upstream_id, const json::array& pinned,
                 const json::array& offered, std::optional<Time> differ);
// An empty problem ends the last one.
void set_upstream_problem(sql::Connection& db, std::int64_t upstream_id, std::string_view problem,
                          Time now);
std::vector<std::int64_t> users_with_upstreams(sql::Connection& db);
std::vector<UpstreamCondition> upstream_conditions(sql::Connection& db, std::int64_t user_id);

}  // namespace store
}  // namespace postern
