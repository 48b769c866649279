#include "gateway/features/runs/runs.hpp"

#include "connectors/net/system.hpp"
#include "gateway/base/log.hpp"
#include "gateway/features/models/models.hpp"
#include "gateway/features/runs/agent_config.hpp"
#include "gateway/features/runs/files_kind.hpp"
#include "gateway/features/runs/store.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {

struct Runs::Parts {
  // For each user. Each takes one of the gateway's descriptors.
  static constexpr int kMostRuns = 100;
  struct Watched {
    std::int64_t user_id = 0;
    Descriptor lifeline;
    bool finished = false;
  };

  FilesKind files;
  std::mutex mutex;
  std::map<std::int64_t, Watched> watched;  // By token.
  bool stopping = false;
  net::Signal changed;
  std::thread watcher;
};

Runs::Runs(Gateway& gateway) : gateway_(gateway), parts_(std::make_unique<Parts>()) {
  gateway.outbox.add_kind(FilesKind::kName, parts_->files);
}

Runs::~Runs() {
  if (parts_->watcher.joinable()) Runs::stop();
}

void Runs::start() {
  finish_all();
  parts_->watcher = std::thread(&Runs::watch, this);
}

void Runs::stop() {
  {
    const std::lock_guard lock(parts_->mutex);
    parts_->stopping = true;
  }
  parts_->changed.raise();
  if (parts_->watcher.joinable()) parts_->watcher.join();
  try {
    finish_all();
  } catch (const std::exception& fault) {
    log_fault("runs", fault);  // The next start will expire their tokens.
  }
}

Launch Runs::prepare(const Caller& caller, const std::string& secret, SandboxOptions options) {
  // Unsynced: a power cut that loses this also ends the run, and the only copy of the secret.
  gateway_.db.write(
      [&](Tx& tx) {
        store::insert_run(tx.db, caller.token().id);
        auto event = caller.event("run.started");
        event.verdict = "allow";
        gateway_.audit.append(tx, event);
      },
      Survives::crash);
  Launch launch{.options = std::move(options), .home = gateway_.home.path()};
  sandbox::furnish(launch, secret, gateway_.models->usable_by(caller));
  return launch;
}

void Runs::finish(std::int64_t token_id) {
  // If a power cut loses this, the next start does it again.
  gateway_.db.write(
      [&](Tx& tx) {
        if (!store::end_run(tx.db, token_id, gateway_.now())) return;
        gateway_.tokens.expire(tx, token_id);
        const auto token = store::token_by_id(tx.db, token_id).value();
        const auto user = store::user_by_id(tx.db, token.user_id).value();
        gateway_.audit.append(tx, {user.name, token.name, "run.ended", "allow"});
      },
      Survives::crash);
  const std::lock_guard lock(parts_->mutex);
  if (const auto found = parts_->watched.find(token_id); found != parts_->watched.end()) {
    found->second.finished = true;
    parts_->changed.raise();
  }
}

void Runs::finish_with(const Caller& run, Descriptor lifeline) {
  std::unique_lock lock(parts_->mutex);
  auto& watched = parts_->watched;
  const auto open = std::count_if(watched.begin(), watched.end(), [&](const auto& entry) {
    return entry.second.user_id == run.user.id && !entry.second.finished;
  });
  if (open < Parts::kMostRuns) {
    watched[run.token().id] = {run.user.id, std::move(lifeline)};
    return parts_->changed.raise();
  }
  lock.unlock();
  finish(run.token().id);
  throw Error(Code::limited,
              cat(run.user.name, " has ", open, " runs under way, which is the limit. End one."));
}

bool Runs::is_sandboxed(std::int64_t token_id) {
  return store::is_sandboxed(*gateway_.db.read(), token_id);
}

void Runs::finish_all() {
  const auto open = store::open_runs(*gateway_.db.read());
  for (const auto token_id : open) finish(token_id);
}

void Runs::watch() {
  std::unique_lock lock(parts_->mutex);
  while (!parts_->stopping) {
    std::vector<pollfd> events;
    std::vector<std::int64_t> tokens;
    std::erase_if(parts_->watched, [](const auto& entry) { return entry.second.finished; });
    for (const auto& [token_id, run] : parts_->watched) {
      events.push_back({run.lifeline.get(), POLLIN});
      tokens.push_back(token_id);
    }
    events.push_back({parts_->changed.fd(), POLLIN});
    lock.unlock();
    ::poll(events.data(), events.size(), -1);
    parts_->changed.take();
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (events[i].revents == 0) continue;
      try {
        finish(tokens[i]);
      } catch (const std::exception& fault) {
        log_fault("runs", fault);
      }
      const std::lock_guard erasing(parts_->mutex);
      parts_->watched.erase(tokens[i]);
    }
    lock.lock();
  }
}

}  // namespace postern
