#include "gateway/features/upstreams/server.hpp"

#include "gateway/base/log.hpp"
#include "gateway/features/upstreams/store.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr Seconds kCheckPeriod = std::chrono::minutes(5);
// Neither a server nor an agent can have it listed, or started again, more often than this.
constexpr Seconds kListingPause{1};
constexpr int kMostCallsAtOnce = 16;
constexpr std::size_t kLongestProblem = 2400;

}  // namespace

std::shared_ptr<McpExit> exit_to(const Core& core, const Egress& egress, const Upstream& record,
                                 mcp::Watcher watcher) {
  const auto launch = [home = core.home.path(),
                       program = record.url](const json::object& variables) {
    return ServerProgram::from_json(stored_object(program)).start(home, variables);
  };
  return std::make_shared<McpExit>(egress, record, launch, std::move(watcher));
}

UpstreamServer::UpstreamServer(Core& core, const Egress& egress, Upstream stored)
    : record(std::move(stored)), core_(core), egress_(egress) {
  auto [pinned, offered] = store::pins_of(*core.db.read(), record.id);
  catalog_ =
      std::make_shared<const Catalog>(Catalog{ToolList::read(record.name, std::move(pinned)),
                                              ToolList::read(record.name, std::move(offered))});
}

void UpstreamServer::watch() {
  watcher_ = std::thread([this] { keep_watch(); });
}

void UpstreamServer::keep_watch() {
  for (bool is_due = true;;) {
    try {
      is_due ? check() : static_cast<void>(connection(kCheckPeriod));
    } catch (const Error&) {
      log(Level::warning, "upstream.failed", {{"id", cat(record.id)}, {"name", record.name}});
    } catch (const std::exception& fault) {
      log_fault("upstream", fault);
    }
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, kListingPause, [this] { return stopping_; });
    is_due = !wake_.wait_for(lock, kCheckPeriod, [this] { return stale_ || stopping_; });
    if (stopping_) return;
  }
}

void UpstreamServer::interrupt() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
  const auto exit = exit_;
  lock.unlock();
  if (exit) exit->close();
}

void UpstreamServer::stop() {
  interrupt();
  if (watcher_.joinable()) watcher_.join();
  const std::lock_guard alone(listing_);
  std::unique_lock lock(mutex_);
  const auto last = std::move(link_);
  lock.unlock();
}

std::shared_ptr<const Catalog> UpstreamServer::catalog() const {
  const std::lock_guard lock(mutex_);
  return catalog_;
}

std::shared_ptr<void> UpstreamServer::admit() {
  const std::lock_guard lock(mutex_);
  if (calls_ >= kMostCallsAtOnce)
    throw Error(Code::upstream, cat("It has ", calls_, " calls under way, which is the limit."));
  ++calls_;
  return {this, [](UpstreamServer* server) {
            const std::lock_guard relock(server->mutex_);
            --server->calls_;
          }};
}

// A list does nothing, so it can be asked for again on a new connection.
std::pair<std::shared_ptr<McpExit::Link>, json::array> UpstreamServer::list(
    std::shared_ptr<McpExit::Link> link) {
  const auto began = net::Clock::now();
  try {
    if (link && link->is_open()) return {link, link->list_tools()};
  } catch (const Error&) {
    if (net::Clock::now() - began >= core_.settings.upstream_time) throw;
  }
  link.reset();
  const auto tools_changed = [this] {
    const std::lock_guard lock(mutex_);
    stale_ = true;
    wake_.notify_all();
  };
  std::unique_lock lock(mutex_);
  if (stopping_) throw Error(Code::upstream, "Postern has stopped using it.");
  if (!exit_)
    exit_ = exit_to(core_, egress_, record,
                    {tools_changed, [this](const Error& why) { note_problem(why.what()); }});
  lock.unlock();
  link = exit_->connect();
  return {link, link->list_tools()};
}

std::shared_ptr<McpExit::Link> UpstreamServer::connection(net::Duration age) {
  const auto oldest = net::Clock::now() - age;
  const auto good_link = [&]() -> std::shared_ptr<McpExit::Link> {
    const std::lock_guard lock(mutex_);
    if (failure_ && listed_ > std::max(oldest, net::Clock::now() - kListingPause))
      throw Error(*failure_);
    return link_ && !stale_ && listed_ >= oldest && link_->is_open() ? link_ : nullptr;
  };
  if (auto link = good_link()) return link;
  const std::lock_guard alone(listing_);
  if (auto link = good_link()) return link;

  std::unique_lock lock(mutex_);
  auto earlier = std::move(link_);
  stale_ = false;
  lock.unlock();
  const auto began = net::Clock::now();
  try {
    auto [link, listed] = list(std::move(earlier));
    if (const auto known = catalog(); listed != known->offered.listed) {
      const auto owner = store::user_by_id(*core_.db.read(), record.user_id).value_or(User());
      replace({known->pinned, ToolList::read(record.name, std::move(listed))},
              {owner.name, "", "upstream.changed", "allow", "", {record.name}});
    }
    lock.lock();
    std::tie(link_, listed_, failure_) = std::tuple(link, began, std::nullopt);
    return link;
  } catch (const Error& error) {
    note_problem(error.what());
    lock.lock();
    std::tie(listed_, failure_, stale_) = std::tuple(net::Clock::now(), error, false);
    throw;
  }
}

void UpstreamServer::check() {
  connection(net::Duration(0));
  note_problem("");
}

void UpstreamServer::replace(Catalog catalog, const Event& event) {
  const auto known = this->catalog();
  const auto digest = catalog.offered.digest();
  const bool is_news =
      digest != known->offered.digest() || catalog.pinned.digest() != known->pinned.digest();
  const auto differ = digest != catalog.pinned.digest() ? std::optional(core_.now()) : std::nullopt;
  if (is_news || catalog.offered.left_out != known->offered.left_out) {
    core_.db.write([&](Tx& tx) {
      store::update_pins(tx.db, record.id, catalog.pinned.listed, catalog.offered.listed, differ);
      // One that changes all the time is on record once, until its owner has looked.
      if (known->pinned.digest() == known->offered.digest() || !differ)
        core_.audit.append(tx, event);
      core_.notify_after(tx, record.user_id);
    });
  }
  const std::lock_guard lock(mutex_);
  catalog_ = std::make_shared<const Catalog>(std::move(catalog));
}

void UpstreamServer::pin(const User& owner, std::string_view digest) {
  const std::lock_guard alone(listing_);
  const auto offered = catalog()->offered;
  if (offered.digest() != digest)
    throw Error(
        Code::conflict,
        "Its tools have changed again since you looked, so nothing was accepted. Look again.");
  replace({offered, offered}, {owner.name, "", "upstream.pinned", "allow", "", {record.name}});
}

void UpstreamServer::note_problem(const std::string& problem) {
  const std::lock_guard alone(noting_);
  if (const std::lock_guard lock(mutex_); stopping_ || noted_ == problem) return;
  try {
    core_.db.write(
        [&](Tx& tx) {
          store::set_upstream_problem(
              tx.db, record.id, repair_utf8(utf8_prefix(problem, kLongestProblem)), core_.now());
          core_.notify_after(tx, record.user_id);
        },
        Survives::crash);
    noted_ = problem;
  } catch (const sql::Failure& fault) {
    log_fault("upstream", fault);
  }
}

}  // namespace postern
