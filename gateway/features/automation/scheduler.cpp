#include "gateway/features/automation/scheduler.hpp"

#include <atomic>
#include <set>

#include "gateway/base/log.hpp"
#include "gateway/features/automation/standing.hpp"
#include "gateway/features/automation/triggers.hpp"
#include "gateway/features/runs/sandbox/process.hpp"

namespace postern::automation {
namespace {

// Without a signal: for mail that was on the move between folders, and after a fault.
constexpr Seconds kTick{30};

RunOutcome run_in_sandbox(const Handles& with, Runs& runs, const StartedRun& started,
                          const std::stop_token& stop) {
  const auto& options = started.sandbox;
  const auto caller = with.tokens.identify(started.secret);
  if (!caller) return {.failure = "Its user was removed."};
  auto result = run_captured(runs.prepare(*caller, started.secret, options), stop);
  RunOutcome outcome{result.exit_code, std::move(result.output)};
  if (result.timed_out) {
    outcome.failure =
        cat("It was ended after ", describe_duration(options.limits.time), ", its time limit.");
  } else if (result.exit_code != 0) {
    outcome.interrupted = stop.stop_requested() || with.core.signals.closed();
    outcome.failure = outcome.interrupted ? "Postern stopped while it ran."
                                          : cat("It exited with ", result.exit_code, ".");
  }
  return outcome;
}

void work(const Handles& with, Runs& runs, const StartedRun& started, const std::stop_token& stop,
          const std::atomic<bool>& by_owner) {
  RunOutcome outcome;
  try {
    outcome = run_in_sandbox(with, runs, started, stop);
  } catch (const std::exception& failure) {
    outcome.failure = cat("It could not be started. ", failure.what());
  }
  outcome.stopped = by_owner;
  try {
    runs.finish(started.run.token_id.value());
    end_run(with, started.run, std::move(outcome));
  } catch (const std::exception& fault) {
    log_fault("automations", fault, started.run.id);
  }
}

}  // namespace

// What other threads touch. Signals may hold it for longer than its owner lives.
struct Scheduler::Wakeup {
  void ring(std::int64_t user_id = 0) {
    const std::lock_guard lock(mutex);
    watched.erase(user_id);
    rung = true;
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::set<std::int64_t> watched;  // The users of whom nothing has changed since the last look.
  bool rung = true;
  Strings to_stop;  // Runs.
  std::atomic<bool> serving = false;
};

struct Scheduler::Worker {
  std::int64_t automation_id = 0;
  std::string run_id;
  std::atomic<bool> finished = false, stopped = false;
  std::jthread thread;
};

Scheduler::Scheduler(const Handles& with, Runs& runs)
    : with_(with), runs_(runs), wakeup_(std::make_shared<Wakeup>()) {}

Scheduler::~Scheduler() { stop(); }

bool Scheduler::is_serving() const { return wakeup_->serving; }

void Scheduler::wake() { wakeup_->ring(); }

void Scheduler::stop_run(const std::string& id) {
  {
    const std::lock_guard lock(wakeup_->mutex);
    wakeup_->to_stop.push_back(id);
  }
  wake();
}

void Scheduler::start() {
  recover_runs(with_);
  wakeup_->serving = true;
  thread_ = std::thread([this] {
    for (;;) {
      std::unique_lock lock(wakeup_->mutex);
      wakeup_->changed.wait_for(lock, kTick, [this] { return wakeup_->rung; });
      wakeup_->rung = false;
      lock.unlock();
      if (!wakeup_->serving || with_.core.signals.closed()) return;
      try {
        schedule();
      } catch (const std::exception& fault) {
        log_fault("automations", fault);
      }
    }
  });
}

void Scheduler::stop() {
  wakeup_->serving = false;
  wakeup_->ring();
  if (thread_.joinable()) thread_.join();
  for (auto& worker : workers_) worker.thread.request_stop();
  workers_.clear();
}

void Scheduler::schedule() {
  const auto users = store::users_with_automations(*with_.core.db.read());
  for (const auto user_id : users) watch(user_id);
  reap();
  while (std::ssize(workers_) < with_.core.settings.runs_at_once && launch_next()) continue;
}

void Scheduler::watch(std::int64_t user_id) {
  if (const std::lock_guard lock(wakeup_->mutex); !wakeup_->watched.insert(user_id).second) return;
  // Before the look, so that no change is missed.
  const auto version = with_.core.signals.version(user_id);
  const auto automations = store::automations(*with_.core.db.read(), user_id);
  auto patience = kTick;
  for (const auto& automation : automations)
    patience = std::min(patience, time_between_looks(automation));
  with_.core.signals.park(user_id, version, std::chrono::steady_clock::now() + patience,
                          [wakeup = wakeup_, user_id] { wakeup->ring(user_id); });
  for (const auto& automation : automations) {
    try {
      collect_triggers(with_, automation);
    } catch (const std::exception& fault) {
      log_fault("automations", fault, automation.name);
    }
  }
  recall_lapsed(with_, user_id);
}

void Scheduler::reap() {
  workers_.remove_if([](const Worker& worker) { return worker.finished.load(); });
  std::unique_lock lock(wakeup_->mutex);
  const auto to_stop = std::exchange(wakeup_->to_stop, {});
  lock.unlock();
  for (auto& worker : workers_) {
    if (contains(to_stop, worker.run_id)) worker.stopped = true;
    if (worker.stopped || !store::automation_by_id(*with_.core.db.read(), worker.automation_id)) {
      worker.thread.request_stop();
    }
  }
}

// The automation with the fewest runs under way goes first, so that a flood holds up no other.
bool Scheduler::launch_next() {
  auto waiting = store::next_runs(*with_.core.db.read(), with_.core.now());
  if (waiting.empty()) return false;
  const auto next = std::ranges::min_element(waiting, {}, [this](const AutomationRun& run) {
    return std::ranges::count(workers_, run.automation_id, &Worker::automation_id);
  });
  auto started = begin_run(with_, std::move(*next));
  if (!started) return true;
  auto& worker = workers_.emplace_back();
  worker.automation_id = started->run.automation_id;
  worker.run_id = started->run.id;
  try {
    worker.thread = std::jthread([this, &worker, run = *started](const std::stop_token& stop) {
      work(with_, runs_, run, stop, worker.stopped);
      worker.finished = true;
      wakeup_->ring();
    });
  } catch (const std::system_error& error) {
    workers_.pop_back();
    end_run(with_, started->run, {.failure = error.what(), .interrupted = true});
    throw;
  }
  return true;
}

}  // namespace postern::automation
