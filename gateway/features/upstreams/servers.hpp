// Every user's MCP servers, as far as this process has needed them.
#pragma once

#include "gateway/features/upstreams/server.hpp"

namespace postern {

class UpstreamServers {
 public:
  using Server = std::shared_ptr<UpstreamServer>;

  UpstreamServers(Core& core, const Egress& egress) : core_(core), egress_(egress) {}

  // Watches over all, and over any that is added later.
  void start();
  void stop();
  std::vector<Server> of(std::int64_t user_id);
  // Null if there is none.
  Server named(std::int64_t user_id, std::string_view name);
  // Follows a change to the user's stored servers. One whose id is `renewed` starts afresh.
  void reload(std::int64_t user_id, std::int64_t renewed = 0);

 private:
  // With the mutex held. Gives those that are no longer wanted.
  std::vector<Server> load(std::int64_t user_id, std::int64_t renewed);

  Core& core_;
  const Egress& egress_;
  std::mutex mutex_;
  std::map<std::int64_t, std::vector<Server>> servers_;
  bool watching_ = false;
};

}  // namespace postern
