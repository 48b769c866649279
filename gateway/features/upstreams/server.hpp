// One other MCP server at work: its connection, and the tools that its owner has seen. Each has a
// thread of its own, so one that stalls delays no other.
#pragma once

#include <condition_variable>
#include <thread>

#include "gateway/core/egress/mcp.hpp"
#include "gateway/features/upstreams/definitions.hpp"
#include "gateway/features/upstreams/program.hpp"

namespace postern {

struct Catalog {
  ToolList pinned, offered;

  // Null unless the server offers it just as its owner has seen it.
  const Definition* usable(std::string_view name) const {
    const auto* seen = pinned.find(name);
    const auto* now = offered.find(name);
    return seen != nullptr && now != nullptr && seen->hash == now->hash ? seen : nullptr;
  }
};

std::shared_ptr<McpExit> exit_to(const Core& core, const Egress& egress, const Upstream& record,
                                 mcp::Watcher watcher = {});

class UpstreamServer : boost::noncopyable {
 public:
  // It starts nothing.
  UpstreamServer(Core& core, const Egress& egress, Upstream stored);
  ~UpstreamServer() { stop(); }

  // From now on it asks for the tools when the server says that they changed, and every few
  // minutes.
  void watch();
  // Ends all that is under way, for good. stop() also waits for that.
  void interrupt();
  void stop();

  std::shared_ptr<const Catalog> catalog() const;
  // A connection on which the tools were listed at most `age` ago, as catalog() then has them.
  // Throws Error, which the owner is told of.
  std::shared_ptr<McpExit::Link> connection(net::Duration age);
  // The same now, and a good answer ends any problem.
  void check();
  // Throws `conflict` unless that is the digest of what it offers.
  void pin(const User& owner, std::string_view digest);
  // For the owner. An empty one ends the last.
  void note_problem(const std::string& problem);
  // One of the few calls that may be under way, so that a server that hangs holds few threads.
  // Throws `upstream`.
  std::shared_ptr<void> admit();

  const Upstream record;

 private:
  std::pair<std::shared_ptr<McpExit::Link>, json::array> list(std::shared_ptr<McpExit::Link> link);
  // With `listing_` held.
  void replace(Catalog catalog, const Event& event);
  void keep_watch();

  Core& core_;
  const Egress& egress_;
  std::mutex listing_, noting_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::shared_ptr<const Catalog> catalog_;
  std::shared_ptr<McpExit> exit_;
  std::shared_ptr<McpExit::Link> link_;
  net::Deadline listed_;  // When the last listing began, or failed with `failure_`.
  std::optional<Error> failure_;
  std::optional<std::string> noted_;
  bool stale_ = false, stopping_ = false;
  int calls_ = 0;
  std::thread watcher_;
};

}  // namespace postern
