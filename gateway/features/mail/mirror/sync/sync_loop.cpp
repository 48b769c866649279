#include "gateway/features/mail/mirror/sync/sync_loop.hpp"

#include <malloc.h>

#include "gateway/base/log.hpp"
#include "gateway/features/mail/mirror/sync/file_indexer.hpp"
#include "gateway/features/mail/mirror/sync/pass.hpp"

namespace postern::mirror {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFirstDelay{250};
constexpr Seconds kLongestDelay{60};
// Providers lock an account after many refused logins.
constexpr Seconds kFirstLoginDelay{30};
constexpr Seconds kLongestLoginDelay{900};
constexpr Seconds kThrottledDelay{600};
constexpr milliseconds kLeastPause{500};
constexpr milliseconds kLeastWatch{20};
// New mail waits for so long while the index is merged.
constexpr milliseconds kLongestMerging{250};
constexpr std::string_view kStopped = "The account was closed or changed before the sync ended.";

milliseconds back_off(int failures, milliseconds first, milliseconds longest) {
  return std::min(first * (1 << std::clamp(failures - 1, 0, 16)), longest);
}

}  // namespace

void SyncLoop::start() {
  const std::lock_guard thread(thread_mutex_);
  const std::lock_guard lock(mutex_);
  if (!stopped_ && !thread_.joinable()) thread_ = std::thread([this] { run(); });
}

void SyncLoop::stop() {
  const std::lock_guard thread(thread_mutex_);
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  woken_.notify_all();
  copier_.cancel();
  if (thread_.joinable()) thread_.join();
  const std::lock_guard lock(mutex_);
  if (std::exchange(wanted_, false)) {
    ++progress_.status.passes;
    progress_.status.error = kStopped;
  }
}

std::uint64_t SyncLoop::request_pass() {
  std::uint64_t number = 0;
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) {
      progress_.status.error = kStopped;
      return progress_.status.passes;
    }
    wanted_ = true;
    number = progress_.status.passes + (passing_ ? 2 : 1);
  }
  woken_.notify_all();
  copier_.wake();
  start();
  return number;
}

void SyncLoop::hasten() {
  {
    const std::lock_guard lock(mutex_);
    wanted_ = true;
  }
  woken_.notify_all();
  copier_.wake();
}

Progress SyncLoop::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

bool SyncLoop::interrupted() const {
  const std::lock_guard lock(mutex_);
  return wanted_ || stopped_;
}

void SyncLoop::sleep_until(Stopwatch::time_point time) {
  std::unique_lock lock(mutex_);
  woken_.wait_until(lock, time, [&] { return wanted_ || stopped_; });
}

void SyncLoop::run() {
  for (;;) {
    {
      const std::lock_guard lock(mutex_);
      if (stopped_) return;
      if (std::exchange(wanted_, false)) progress_.status.done = progress_.status.total = 0;
      passing_ = true;
    }
    const Plan plan = pass();
    resting_();
    try {
      if (!interrupted()) rest();
      plan.inbox.empty() ? idle(plan) : watch(plan);
    } catch (const std::exception&) {
      // The next pass connects again, and reports the fault if it lasts.
      sleep_until(Stopwatch::now() + back_off(++failed_watches_, kFirstDelay, kLongestDelay));
    }
  }
}

SyncLoop::Plan SyncLoop::pass() {
  const auto began = Stopwatch::now();
  bool fetched = false;
  Pass pass(replica_, copier_, [&](std::size_t done, std::size_t total) {
    fetched = true;
    const std::lock_guard lock(mutex_);
    progress_.status.done = done;
    progress_.status.total = total;
  });
  Progress outcome;
  bool login_refused = false;
  try {
    replica_.store.repair();
    pass.run();
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    login_refused = error != nullptr && error->code() == Code::unauthorized;
    outcome.down = true;
    outcome.status.error = failure.what();
  }
#ifdef __GLIBC__
  if (fetched || pass.unsettled()) static_cast<void>(malloc_trim(0));
#endif
  outcome.stale_folders = pass.put_off();
  for (const auto& [folder, why] : pass.failures()) {
    outcome.stale_folders.push_back(folder);
    if (outcome.status.error.empty())
      outcome.status.error = cat("In ", in_quotes(folder), ": ", why);
  }
  outcome.status.paused = outcome.status.error.empty() && !pass.pause().empty();
  if (outcome.status.paused) outcome.status.error = pass.pause();

  const auto now = Stopwatch::now();
  const milliseconds poll = std::max<milliseconds>(replica_.options.poll, kLeastPause);
  Plan plan{.next_pass = now + poll,
            .earliest_pass = now + std::clamp<Stopwatch::duration>(now - began, kLeastPause, poll),
            .inbox = outcome.down ? "" : pass.inbox()};
  failed_passes_ = outcome.status.error.empty() ? 0 : failed_passes_ + 1;
  if (login_refused) {
    plan.next_pass = now + back_off(failed_passes_, kFirstLoginDelay, kLongestLoginDelay);
  } else if (!outcome.down && copier_.meter().is_throttled()) {
    plan.next_pass = plan.earliest_pass = now + std::max<milliseconds>(poll, kThrottledDelay);
  } else if (failed_passes_ > 0) {
    plan.next_pass =
        now + back_off(failed_passes_, kFirstDelay, outcome.down ? kLongestDelay : poll);
  } else if (pass.unsettled()) {
    plan.next_pass = plan.earliest_pass;
  }
  publish(std::move(outcome));
  return plan;
}

void SyncLoop::publish(Progress outcome) {
  const std::lock_guard lock(mutex_);
  const SyncStatus& last = progress_.status;
  SyncStatus& status = outcome.status;
  if (stopped_ && !status.error.empty()) {
    status.error = kStopped;
  } else if (status.error != last.error) {
    const bool well = status.error.empty();
    log(well ? Level::info : Level::warning, well ? "account.in_sync" : "account.behind",
        {{"user", replica_.options.user},
         {"account", replica_.options.name},
         {"problem", status.error}});
  }
  status.passes = last.passes + 1;
  status.done = last.done;
  status.total = status.error.empty() ? last.done : last.total;
  progress_ = std::move(outcome);
  passing_ = false;
}

// A mirror that cannot rest is still in sync, so no pass would report this.
void SyncLoop::rest() {
  try {
    replica_.store.rest();
  } catch (const sql::Failure& failure) {
    log_fault("mirror", failure, replica_.options.name);
  }
}

// Tells whether more is left.
bool SyncLoop::merge_awhile() {
  const auto end = Stopwatch::now() + kLongestMerging;
  if (!replica_.store.merge_index()) return false;
  while (replica_.store.merge_index()) {
    if (interrupted() || Stopwatch::now() > end) return true;
  }
  rest();
  return false;
}

void SyncLoop::idle(const Plan& plan) {
  while (!interrupted() && Stopwatch::now() < plan.next_pass && merge_awhile()) continue;
  sleep_until(plan.next_pass);
}

void SyncLoop::watch(Plan plan) {
  // Before the first look at the flags, so that a wake() after it finds the connection.
  connectors::Mailbox& mailbox = copier_.mailbox();
  for (auto now = Stopwatch::now(); now < plan.next_pass && !interrupted();
       now = Stopwatch::now()) {
    const auto patience =
        merge_awhile() ? Seconds(0) : std::chrono::ceil<Seconds>(plan.next_pass - now);
    if (mailbox.wait(plan.inbox, patience)) {
      const auto row = copier_.list(plan.inbox);
      const auto shortfall = copier_.fetch(row, {});
      auto parser = replica_.parser.for_indexing();
      FileIndexer indexer(replica_, copier_, parser);
      indexer.step();
      indexer.finish();
      // Renumbered: there is a backlog.
      if (!row.filled && failed_passes_ == 0) return;
      // What has left INBOX may now lie in another folder.
      if (shortfall.missing + shortfall.refused > 0 ||
          replica_.store.read([](Reader& reader) { return reader.last_orphan() > 0; })) {
        plan.next_pass = std::min(plan.next_pass, plan.earliest_pass);
      }
    }
    failed_watches_ = 0;
    sleep_until(now + kLeastWatch);
  }
}

}  // namespace postern::mirror
