#include "gateway/features/automation/automations.hpp"

#include <atomic>
#include <set>

#include "gateway/base/log.hpp"
#include "gateway/features/automation/run.hpp"
#include "gateway/features/automation/standing.hpp"
#include "gateway/features/automation/triggers.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/features/runs/sandbox/process.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {
namespace {

// Without a signal: for mail that was on the move between folders, and after a fault.
constexpr Seconds kTick{30};

automation::Ending run_in_sandbox(Gateway& gateway, const automation::Begun& begun,
                                  const std::stop_token& stop) {
  auto options = SandboxOptions::from_json(begun.sandbox);
  const auto caller = gateway.tokens.identify(begun.secret);
  if (!caller) return {.failure = "Its user was removed."};
  auto launch = gateway.runs->prepare(*caller, begun.secret, options);
  launch.options.variables["POSTERN_MESSAGE_ID"] = begun.run.mail_id;
  auto result = run_captured(launch, stop);
  automation::Ending ending{result.exit_code, std::move(result.output)};
  if (result.timed_out) {
    ending.failure =
        cat("It was ended after ", describe_duration(options.limits.time), ", its time limit.");
  } else if (result.exit_code != 0) {
    ending.interrupted = stop.stop_requested() || gateway.signals.closed();
    ending.failure = ending.interrupted ? "Postern stopped while it ran."
                                        : cat("It exited with ", result.exit_code, ".");
  }
  return ending;
}

void work(Gateway& gateway, const automation::Begun& begun, const std::stop_token& stop) {
  automation::Ending ending;
  try {
    ending = run_in_sandbox(gateway, begun, stop);
  } catch (const std::exception& failure) {
    ending.failure = cat("It could not be started. ", failure.what());
  }
  try {
    gateway.runs->finish(begun.run.token_id.value());
    automation::end_run(gateway, begun.run, std::move(ending));
  } catch (const std::exception& fault) {
    log_fault("automations", fault, begun.run.id);
  }
}

}  // namespace

// What other threads touch. Signals may hold it for longer than its owner lives.
struct Automations::Bell {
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
  std::atomic<bool> serving = false;
};

struct Automations::Worker {
  std::int64_t automation_id = 0;
  std::atomic<bool> finished = false;
  std::jthread thread;
};

Automations::Automations(Gateway& gateway) : gateway_(gateway), bell_(std::make_shared<Bell>()) {}

Automations::~Automations() { shut_down(); }

bool Automations::is_serving() const { return bell_->serving; }

void Automations::wake() { bell_->ring(); }

void Automations::start() {
  automation::recover_runs(gateway_);
  bell_->serving = true;
  scheduler_ = std::thread([this] {
    for (;;) {
      std::unique_lock lock(bell_->mutex);
      bell_->changed.wait_for(lock, kTick, [this] { return bell_->rung; });
      bell_->rung = false;
      lock.unlock();
      if (!bell_->serving || gateway_.signals.closed()) return;
      try {
        schedule();
      } catch (const std::exception& fault) {
        log_fault("automations", fault);
      }
    }
  });
}

void Automations::stop() { shut_down(); }

void Automations::shut_down() {
  bell_->serving = false;
  bell_->ring();
  if (scheduler_.joinable()) scheduler_.join();
  for (auto& worker : workers_) worker.thread.request_stop();
  workers_.clear();
}

void Automations::schedule() {
  const auto users = store::users_with_automations(*gateway_.db.read());
  for (const auto user_id : users) watch(user_id);
  reap();
  while (std::ssize(workers_) < gateway_.settings.runs_at_once && launch_next()) continue;
}

void Automations::watch(std::int64_t user_id) {
  if (const std::lock_guard lock(bell_->mutex); !bell_->watched.insert(user_id).second) return;
  // Before the look, so that no change is missed.
  gateway_.signals.park(user_id, gateway_.signals.version(user_id),
                        std::chrono::steady_clock::now() + kTick,
                        [bell = bell_, user_id] { bell->ring(user_id); });
  const auto automations = store::automations(*gateway_.db.read(), user_id);
  for (const auto& automation : automations) {
    try {
      automation::collect_triggers(gateway_, automation);
    } catch (const std::exception& fault) {
      log_fault("automations", fault, automation.name);
    }
  }
  automation::recall_lapsed(gateway_, user_id);
}

void Automations::reap() {
  workers_.remove_if([](const Worker& worker) { return worker.finished.load(); });
  for (auto& worker : workers_) {
    if (!store::automation_by_id(*gateway_.db.read(), worker.automation_id)) {
      worker.thread.request_stop();
    }
  }
}

// The automation with the fewest runs under way goes first, so that a flood holds up no other.
bool Automations::launch_next() {
  auto waiting = store::next_runs(*gateway_.db.read());
  if (waiting.empty()) return false;
  const auto next = std::ranges::min_element(waiting, {}, [this](const AutomationRun& run) {
    return std::ranges::count(workers_, run.automation_id, &Worker::automation_id);
  });
  auto begun = automation::begin_run(gateway_, std::move(*next));
  if (!begun) return true;
  auto& worker = workers_.emplace_back();
  worker.automation_id = begun->run.automation_id;
  try {
    worker.thread = std::jthread([this, &worker, run = *begun](const std::stop_token& stop) {
      work(gateway_, run, stop);
      worker.finished = true;
      bell_->ring();
    });
  } catch (const std::system_error& error) {
    workers_.pop_back();
    automation::end_run(gateway_, begun->run, {.failure = error.what(), .interrupted = true});
    throw;
  }
  return true;
}

}  // namespace postern
