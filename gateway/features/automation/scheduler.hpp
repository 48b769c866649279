// The thread that turns new mail into waiting runs, and starts those in the sandbox.
#pragma once

#include <list>

#include "gateway/features/automation/run.hpp"
#include "gateway/features/runs/runs.hpp"

namespace postern::automation {

class Scheduler {
 public:
  Scheduler(const Handles& with, Runs& runs);
  ~Scheduler();

  void start();
  // Kills the runs. Those that have proposed nothing begin again after the next start.
  void stop();
  bool is_serving() const;
  // After an automation was added or changed.
  void wake();
  // Kills that run, if it is under way.
  void stop_run(const std::string& id);

 private:
  struct Wakeup;
  struct Worker;

  void schedule();
  void watch(std::int64_t user_id);
  void reap();
  bool launch_next();

  const Handles& with_;
  Runs& runs_;
  const std::shared_ptr<Wakeup> wakeup_;
  std::list<Worker> workers_;  // The thread's alone.
  std::thread thread_;
};

}  // namespace postern::automation
