// HTTP services, model vendors and other MCP servers, with their sealed secrets.
#pragma once

#include "gateway/base/sqlite.hpp"
#include "policy/grant.hpp"

namespace postern {

// A server that the gateway calls for agents. Only a sign-in changes, and its id is never used
// again.
struct Upstream {
  static constexpr std::string_view kService = "service";
  static constexpr std::string_view kModel = "model";
  static constexpr std::string_view kMcp = "upstream";

  std::int64_t id = 0;
  std::int64_t user_id = 0;
  std::string kind;
  std::string name;
  std::string url;     // Without a final slash. Of an MCP server: as given, or its program as JSON.
  std::string api;     // Of a model: "anthropic" or "openai". Of an MCP server: "http" or "stdio".
  std::string header;  // The one that carries the secret.
  std::string ca_pem;
  bool local = false;         // It may be on this machine or a private network.
  std::string sealed_secret;  // Empty if it has none.
};

// The kind and the name of each one that the grant names.
std::vector<std::pair<std::string_view, std::string>> upstreams_in(const policy::Grant& grant);

namespace store {

std::vector<Upstream> upstreams(sql::Connection& db, std::int64_t user_id, std::string_view kind);
std::optional<Upstream> upstream_by_name(sql::Connection& db, std::int64_t user_id,
                                         std::string_view kind, std::string_view name);
std::int64_t insert_upstream(sql::Connection& db, const Upstream& upstream);
void update_upstream_secret(sql::Connection& db, const Upstream& upstream);
void delete_upstream(sql::Connection& db, std::int64_t id);

}  // namespace store
}  // namespace postern
