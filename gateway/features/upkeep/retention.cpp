#include "gateway/features/upkeep/retention.hpp"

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
constexpr Seconds kLongestDoubt = std::chrono::days(7);
constexpr Seconds kDrift = std::chrono::minutes(1);

// The time by which records age. It moves on while the gateway runs. Any further step of the
// system's clock may be a time when it was stopped, or a mistake. So a step is believed only once
// the gateway has run with it for as long as the step, or for a week.
struct Reckoning {
  Time time;
  Seconds step{0};    // The one in doubt.
  Seconds lasted{0};  // For how long it has been.

  void advance(Time now, Seconds ran) {
    time += ran;
    lasted += ran;
    // Only as much of it as the clock still claims.
    step = std::min(step, now - time);
    if (step <= kDrift || lasted >= std::min(step, kLongestDoubt)) {
      time += step;
      step = now - time;
      lasted = Seconds(0);
    }
  }
};

std::optional<Time> oldest_entry(Core& core) {
  const auto first = store::audit_entries(*core.db.read(), {}, 0, 1);
  return first.empty() ? std::nullopt : std::optional(first.front().at);
}

Time believed_time(Core& core, Seconds ran) {
  const auto file = core.home.path() + "/retention.clock";
  const auto text = exists(file) ? read_file(file) : "";
  std::vector<Seconds> kept;
  for (const auto word : split(trim(text), ' ')) {
    const auto number = parse_integer(word).value_or(-1);
    if (number >= 0 && number < INT64_MAX / 4) kept.emplace_back(number);
  }
  const auto now = core.now();
  // With nothing to go by, all the time since the log began is in doubt.
  auto clock = kept.size() == 3 ? Reckoning{Time(kept[0]), kept[1], kept[2]}
                                : Reckoning{oldest_entry(core).value_or(now)};
  clock.advance(now, ran);
  const bool prunes = core.settings.keep_actions + core.settings.keep_audit > Seconds(0);
  if (prunes && now - clock.time > std::chrono::days(1)) {
    log(Level::warning, "retention.clock_doubted",
        {{"clock", rfc3339(now)}, {"believed", rfc3339(clock.time)}});
  }
  try {
    if (ran > kDrift) {
      write_file(file,
                 cat(to_unix(clock.time), ' ', clock.step.count(), ' ', clock.lasted.count()));
    }
  } catch (const Error& fault) {
    log_fault("retention", fault);  // A full disk is the more reason to go on.
  }
  return clock.time;
}

}  // namespace

// In small transactions, so that no call waits long for one.
void sweep(Core& core, Seconds ran, const std::stop_token& stop) {
  const auto repeat = [&](const std::function<std::int64_t(Tx&)>& batch) {
    std::int64_t total = 0;
    for (std::int64_t count = 1; count > 0 && !stop.stop_requested(); total += count) {
      count = core.db.write(batch, Survives::crash);
    }
    return total;
  };
  const auto& settings = core.settings;
  const auto now = believed_time(core, ran);
  if (stop.stop_requested()) return;
  std::int64_t records = 0;
  // Those that were being sent when their account went. Looking reads every action, so the writer
  // is spared it.
  if (store::has_orphaned_actions(*core.db.read())) {
    records = repeat([](Tx& tx) { return store::erase_orphaned_actions(tx.db); });
  }
  if (settings.keep_actions > Seconds(0)) {
    const auto before = now - settings.keep_actions;
    for (const auto prune : {store::prune_actions, store::prune_drafts, store::prune_runs}) {
      records += repeat([&](Tx& tx) { return prune(tx.db, before, core.now(), kBatch); });
    }
    records += repeat([&](Tx& tx) { return store::prune_tokens(tx.db, before, kBatch); });
  }
  if (records > 0) {
    core.db.write([](Tx& tx) { store::prune_keyed_requests(tx.db); }, Survives::crash);
    core.db.wipe_log();
  }
  const auto entries = settings.keep_audit == Seconds(0) ? 0 : repeat([&](Tx& tx) {
    return static_cast<std::int64_t>(core.audit.prune(tx, now - settings.keep_audit, kAuditBatch));
  });
  if (const auto oldest = oldest_entry(core);
      settings.keep_audit > Seconds(0) && oldest > core.now() + std::chrono::days(1)) {
    log(Level::warning, "retention.entry_ahead", {{"dated", rfc3339(oldest.value_or(now))}});
  }
  if (records + entries == 0) return;
  log(Level::info, "retention.swept", {{"records", cat(records)}, {"audit_entries", cat(entries)}});
}

std::jthread start_sweeping(Core& core) {
  return std::jthread([&core](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    auto counted_to = std::chrono::steady_clock::now();
    // The first pause lets the gateway get ready. The last sweep only notes the time.
    Seconds pause{1};
    for (bool last = false; !last; pause = std::chrono::hours(1)) {
      last = never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
      const auto ran = std::chrono::floor<Seconds>(std::chrono::steady_clock::now() - counted_to);
      counted_to += ran;
      try {
        sweep(core, ran, stop);
      } catch (const std::exception& fault) {
        log_fault("retention", fault);
      }
    }
  });
}

}  // namespace postern::upkeep
