// Runs the steps of approved actions, each at most once.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "gateway/core/outbox/outbox.hpp"

namespace postern {

class Dispatcher {
 public:
  Dispatcher(Core& core, Outbox& outbox);
  ~Dispatcher();

  // Sorts out what an earlier process left in `sending`.
  void recover();
  // Does all that is due, on this thread.
  void run_due();
  // Does that action on this thread, if it is due and no other thread has claimed it.
  void run_now(const std::string& id);
  // For a kind that the owner's process runs: claims an approved action as under way and gives its
  // content. Without a report it stays so, and is `unknown` after the next start.
  Content lend(const Actor& actor, const std::string& id);
  Action take_report(const Actor& actor, const std::string& id, const Outcome& outcome);
  // Recovers, then works from threads of its own: one for each account that has something due, so
  // that a stalled server delays no other.
  void start();
  // Begins nothing more. False if a step is still running when the patience ends.
  bool stop(Seconds patience);

 private:
  // An action that is being worked on.
  struct Job {
    Action action;
    Content content;
    bool amiss = false;  // In any step so far.
  };
  struct Lane {
    std::thread thread;
    bool finished = false;
    std::optional<std::chrono::steady_clock::time_point> tidying;  // Since when, after a send.
    bool stalled = false;
  };
  using LaneKey = std::tuple<std::int64_t, std::int64_t, std::int64_t, std::string>;

  void schedule();
  void work_through(const std::vector<std::string>& ids, Lane& lane);
  std::vector<Action> due();
  void dispatch(const std::string& id, Lane* lane = nullptr);
  bool may_tidy(const Action& action, Lane& lane);
  std::optional<Job> claim(Tx& tx, Action found);
  std::optional<Outcome> objection(Tx& tx, const Job& job);
  bool run_essential(Job& job, std::size_t position);
  Outcome attempt(Job& job, std::size_t position);
  void conclude(Tx& tx, Job& job, std::size_t position, StepState reached, Outcome::Status status);
  void write_down(Job& job, const std::function<void(Tx&)>& work);
  void tidy_and_finish(Job& job);
  void move_step(Tx& tx, const Job& job, std::size_t position, StepState from, StepState to);
  Time next_try(const Action& action) const;

  Core& core_;
  Outbox& outbox_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool look_again_ = false;
  bool stopping_ = false;
  std::map<LaneKey, Lane> lanes_;
  std::thread scheduler_;
};

}  // namespace postern
