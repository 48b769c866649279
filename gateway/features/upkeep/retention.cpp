// Removes what has been kept for as long as the settings say, and what a removed account left.
#include <condition_variable>
#include <mutex>

#include "gateway/base/log.hpp"
#include "gateway/features/accounts/erasure.hpp"
#include "gateway/features/upkeep/store.hpp"
#include "gateway/features/upkeep/upkeep.hpp"

namespace postern::upkeep {
namespace {

constexpr std::int64_t kBatch = 200;
constexpr std::size_t kAuditBatch = 2000;

// In small transactions, so that no call waits long for one.
void sweep(Core& core, const std::stop_token& stop) {
  const auto repeat = [&](const std::function<std::int64_t(Tx&)>& batch) {
    std::int64_t total = 0;
    for (std::int64_t count = 1; count > 0 && !stop.stop_requested(); total += count) {
      count = core.db.write(batch, Survives::crash);
    }
    return total;
  };
  const auto& settings = core.settings;
  const auto now = core.now();
  std::int64_t records = 0;
  // Those that were being sent when their account went. Looking reads every action, so the writer
  // is spared it.
  if (store::has_orphaned_actions(*core.db.read())) {
    records = repeat([](Tx& tx) { return store::erase_orphaned_actions(tx.db); });
  }
  if (settings.keep_actions > Seconds(0)) {
    for (const auto prune : {store::prune_actions, store::prune_drafts, store::prune_tokens}) {
      records += repeat([&](Tx& tx) { return prune(tx.db, now - settings.keep_actions, kBatch); });
    }
  }
  if (records > 0) {
    core.db.write([](Tx& tx) { store::prune_keyed_requests(tx.db); }, Survives::crash);
    core.db.wipe_log();
  }
  const auto entries = settings.keep_audit == Seconds(0) ? 0 : repeat([&](Tx& tx) {
    return static_cast<std::int64_t>(core.audit.prune(tx, now - settings.keep_audit, kAuditBatch));
  });
  if (records + entries == 0) return;
  log(Level::info, "retention.swept", {{"records", cat(records)}, {"audit_entries", cat(entries)}});
}

}  // namespace

std::jthread start_sweeping(Core& core) {
  return std::jthread([&core](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    // The first pause lets the gateway get ready.
    for (Seconds pause{1};
         !never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
         pause = std::chrono::hours(1)) {
      try {
        sweep(core, stop);
      } catch (const std::exception& fault) {
        log_fault("retention", fault);
      }
    }
  });
}

}  // namespace postern::upkeep
