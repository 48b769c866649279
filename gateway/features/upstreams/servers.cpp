#include "gateway/features/upstreams/servers.hpp"
#include "gateway/features/upstreams/store.hpp"

namespace postern {
namespace {

// All at once, since each may take a moment to end.
void stop_all(const std::vector<UpstreamServers::Server>& servers) {
  for (const auto& server : servers) server->interrupt();
  for (const auto& server : servers) server->stop();
}

}  // namespace

std::vector<UpstreamServers::Server> UpstreamServers::load(std::int64_t user_id,
                                                           std::int64_t renewed) {
  auto earlier = servers_.contains(user_id) ? servers_[user_id] : std::vector<Server>();
  std::vector<Server> current;
  for (auto& record : store::upstreams(*core_.db.read(), user_id, Upstream::kMcp)) {
    const auto kept = std::ranges::find_if(
        earlier, [&](const Server& one) { return one->record.id == record.id; });
    if (kept != earlier.end() && record.id != renewed) {
      current.push_back(*kept);
      earlier.erase(kept);
      continue;
    }
    current.push_back(std::make_shared<UpstreamServer>(core_, egress_, std::move(record)));
    if (watching_) current.back()->watch();
  }
  servers_[user_id] = std::move(current);
  return earlier;
}

void UpstreamServers::start() {
  const std::lock_guard lock(mutex_);
  servers_.clear();
  watching_ = true;
  for (const auto user_id : store::users_with_upstreams(*core_.db.read())) load(user_id, 0);
}

void UpstreamServers::stop() {
  std::vector<Server> all;
  std::unique_lock lock(mutex_);
  watching_ = false;
  for (const auto& [user_id, own] : servers_) all.insert(all.end(), own.begin(), own.end());
  lock.unlock();
  stop_all(all);
}

std::vector<UpstreamServers::Server> UpstreamServers::of(std::int64_t user_id) {
  const std::lock_guard lock(mutex_);
  if (!servers_.contains(user_id)) load(user_id, 0);
  return servers_[user_id];
}

UpstreamServers::Server UpstreamServers::named(std::int64_t user_id, std::string_view name) {
  for (auto& server : of(user_id)) {
    if (server->record.name == name) return std::move(server);
  }
  return nullptr;
}

void UpstreamServers::reload(std::int64_t user_id, std::int64_t renewed) {
  std::unique_lock lock(mutex_);
  const auto gone = load(user_id, renewed);
  lock.unlock();
  stop_all(gone);
}

}  // namespace postern
