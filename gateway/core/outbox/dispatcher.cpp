#include "gateway/core/outbox/dispatcher.hpp"

#include "gateway/base/log.hpp"

namespace postern {
namespace {

constexpr Seconds kLongestWait = std::chrono::minutes(15);
constexpr std::chrono::milliseconds kWritePause{250};
constexpr std::int64_t kTidyAttempts = 20;
constexpr std::string_view kRule = "dispatcher";
// A lane that has tidied up for so long makes way, so that a stalled mailbox holds up no send.
constexpr Seconds kTidyPatience{1};
constexpr const char* kStalled = "stalled";

void add_sentence(std::string& text, std::string_view sentence) {
  if (!sentence.empty()) text += cat(text.empty() ? "" : " ", sentence);
}

}  // namespace

Dispatcher::Dispatcher(Core& core, Outbox& outbox) : core_(core), outbox_(outbox) {
  outbox_.work_is_due_ = [this] {
    const std::lock_guard lock(mutex_);
    look_again_ = true;
    changed_.notify_all();
  };
}

Dispatcher::~Dispatcher() {
  stop(Seconds(0));
  for (auto& [key, lane] : lanes_) lane.thread.join();
}

void Dispatcher::recover() {
  core_.db.write([&](Tx& tx) {
    // The owner could not stop these while Postern was down, so their delay starts again.
    for (auto& action : store::due_actions(tx.db, Time::max())) {
      if (!action.is_delayed() || *action.not_before <= action.updated) continue;
      const auto delay =
          action.scheduled ? core_.settings.undo : *action.not_before - action.updated;
      action.not_before = std::max(core_.now() + delay, action.scheduled.value_or(Time()));
      outbox_.change(tx, action, State::approved, "recovery");
    }
    for (auto& action : store::sending_actions(tx.db)) {
      const auto steps = store::steps_of(tx.db, action);
      auto state = State::done;
      for (std::size_t i = 0; i < steps.size() && state == State::done; ++i) {
        if (!steps[i].essential || steps[i].state == StepState::done) continue;
        state = steps[i].state == StepState::committed ? State::unknown : State::approved;
        store::update_step(tx.db, action, i, StepState::running, StepState::waiting);
      }
      if (state == State::unknown) {
        action.problem =
            "Postern stopped while it waited for the server's answer, so this may or "
            "may not have left. It will not be tried again.";
      }
      action.not_before = core_.now();
      outbox_.change(tx, action, state, "recovery");
    }
  });
}

std::vector<Action> Dispatcher::due() {
  outbox_.expire_overdue();
  auto actions = store::due_actions(*core_.db.read(), core_.now());
  std::erase_if(actions, [&](const Action& action) {
    try {
      return !outbox_.executor(action.kind).waits_for(action).empty();
    } catch (const std::exception&) {
      return false;  // Its try reports the fault, and no other action is held up.
    }
  });
  return actions;
}

void Dispatcher::run_due() {
  for (const auto& action : due()) dispatch(action.id);
}

void Dispatcher::run_now(const std::string& id) { dispatch(id); }

Content Dispatcher::lend(const Actor& actor, const std::string& id) {
  const auto found = outbox_.find(actor, id);
  if (!outbox_.executor(found.kind).is_run_by_owner()) {
    throw invalid("Postern carries this kind of action out itself, once it is approved.");
  }
  auto job = core_.db.write([&](Tx& tx) {
    auto action = store::action_by_id(tx.db, id).value();
    if (action.state != State::approved) {
      throw Error(Code::conflict, cat("This action is ", state_name(action.state),
                                      ", and only an approved one can be applied."));
    }
    auto claimed = claim(tx, std::move(action));
    if (!claimed) return claimed;
    if (const auto objected = objection(tx, *claimed)) throw Error(Code::denied, objected->detail);
    move_step(tx, *claimed, 0, StepState::waiting, StepState::committed);
    return claimed;
  });
  if (!job) throw Error(Code::conflict, "This action has expired, or is not what was approved.");
  return std::move(job->content);
}

Action Dispatcher::take_report(const Actor& actor, const std::string& id, const Outcome& outcome) {
  Job job{outbox_.find(actor, id)};
  if (!outbox_.executor(job.action.kind).is_run_by_owner() || job.action.state != State::sending) {
    throw Error(Code::conflict, "This action is not being applied.");
  }
  job.action.problem = outcome.detail;
  core_.db.write([&](Tx& tx) {
    conclude(tx, job, 0, StepState::committed, outcome.status);
    if (outcome.status != Outcome::done) return;
    job.action.troubled = false;
    outbox_.change(tx, job.action, State::done, "owner");
  });
  return job.action;
}

void Dispatcher::start() {
  recover();
  scheduler_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      look_again_ = false;
      lock.unlock();
      try {
        schedule();
      } catch (const std::exception& fault) {
        log_fault("dispatcher", fault);
      }
      lock.lock();
      changed_.wait_for(lock, Seconds(1), [this] { return look_again_ || stopping_; });
    }
  });
}

bool Dispatcher::stop(Seconds patience) {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  lock.unlock();
  if (scheduler_.joinable()) scheduler_.join();
  lock.lock();
  return changed_.wait_for(lock, patience, [this] {
    return std::ranges::all_of(lanes_, [](auto& lane) { return lane.second.finished; });
  });
}

void Dispatcher::schedule() {
  std::map<LaneKey, Strings> work;
  for (const auto& action : due()) {
    // What needs the mailbox has lanes of its own, so that one that is down holds up no other send.
    const auto lane = action.state == State::done  ? "tidy"
                      : action.standing_id.empty() ? action.kind
                                                   : "released";
    work[{action.user_id, action.account_id, action.upstream_id, lane}].push_back(action.id);
  }
  const std::lock_guard lock(mutex_);
  for (auto lane = lanes_.begin(); lane != lanes_.end();) {
    if (lane->second.finished) lane->second.thread.join();
    lane = lane->second.finished ? lanes_.erase(lane) : std::next(lane);
  }
  for (const auto& entry : work) {
    const auto busy = lanes_.find(entry.first);
    const LaneKey aside{std::get<0>(entry.first), std::get<1>(entry.first), 0, kStalled};
    if (busy != lanes_.end() && busy->second.tidying && !lanes_.contains(aside) &&
        *busy->second.tidying + kTidyPatience < std::chrono::steady_clock::now()) {
      auto moved = lanes_.extract(busy);
      moved.key() = aside;
      moved.mapped().stalled = true;
      lanes_.insert(std::move(moved));
    }
    const auto [lane, fresh] = lanes_.try_emplace(entry.first);
    if (!fresh) continue;
    try {
      lane->second.thread =
          std::thread(&Dispatcher::work_through, this, entry.second, std::ref(lane->second));
    } catch (const std::system_error&) {
      lanes_.erase(lane);
      throw;
    }
  }
}

void Dispatcher::work_through(const Strings& ids, Lane& lane) {
  bool sound = true;
  std::unique_lock lock(mutex_);
  for (const auto& id : ids) {
    if (stopping_ || lane.stalled) break;
    lock.unlock();
    try {
      dispatch(id, &lane);
    } catch (const std::exception& fault) {
      log_fault("dispatcher", fault, id);
      sound = false;
    }
    lock.lock();
    lane.tidying.reset();
  }
  lane.finished = true;
  // After a fault the next tick is soon enough.
  look_again_ = look_again_ || sound;
  changed_.notify_all();
}

// Not if the account's mailbox is stalling an earlier action already.
bool Dispatcher::may_tidy(const Action& action, Lane& lane) {
  const std::lock_guard lock(mutex_);
  lane.tidying = std::chrono::steady_clock::now();
  return !lanes_.contains({action.user_id, action.account_id, 0, kStalled});
}

void Dispatcher::dispatch(const std::string& id, Lane* lane) {
  // The sync before the step's commit covers the claim too.
  auto job = core_.db.write(
      [&](Tx& tx) -> std::optional<Job> {
        auto found = store::action_by_id(tx.db, id);
        if (!found || !found->not_before || core_.now() < *found->not_before) return std::nullopt;
        return claim(tx, std::move(*found));
      },
      Survives::crash);
  if (!job) return;
  for (std::size_t i = 0; i < job->content.steps.size(); ++i) {
    const auto& step = job->content.steps[i];
    if (step.essential && step.state != StepState::done && !run_essential(*job, i)) return;
  }
  auto& action = job->action;
  if (lane == nullptr || action.state == State::done || may_tidy(action, *lane))
    return tidy_and_finish(*job);
  action.not_before = core_.now();
  write_down(*job, [&](Tx& tx) { outbox_.change(tx, action, State::done, kRule); });
}

std::optional<Dispatcher::Job> Dispatcher::claim(Tx& tx, Action found) {
  const auto now = core_.now();
  auto content = store::content_of(tx.db, found);
  Job job{std::move(found), std::move(content)};
  auto& action = job.action;
  if (action.state != State::done && action.expires <= now) {
    outbox_.change(tx, action, State::expired, "outbox.hold");
    return std::nullopt;
  }
  ++action.attempts;
  action.problem.clear();
  if (action.state == State::done) return job;
  if (digest_of(action.kind, job.content) != action.approved_digest) {
    action.problem = "What is stored is not what was approved, so nothing was sent.";
    outbox_.change(tx, action, State::failed, "digest");
    return std::nullopt;
  }
  action.dispatched = now;
  outbox_.change(tx, action, State::sending, kRule);
  return job;
}

// Why the next step must not happen now, if it must not.
std::optional<Outcome> Dispatcher::objection(Tx& tx, const Job& job) {
  const auto& action = job.action;
  // A token that has expired since, or whose added permission has, is judged as it then stood.
  const auto caller = load_caller(tx.db, action.token_id, action.created);
  if (!caller) return Outcome{Outcome::failed, "Its token is gone."};
  if (caller->user.paused) return Outcome{Outcome::retry, "The owner has paused all sending."};
  if (action.by_owner) return std::nullopt;
  if (caller->revoked()) return Outcome{Outcome::failed, "Its token was revoked."};
  if (!action.standing_id.empty() &&
      !store::standing_holds(tx.db, action.standing_id, core_.now())) {
    return Outcome{Outcome::failed,
                   "Its standing approval was over before it could leave, so nothing was sent."};
  }
  auto& kind = outbox_.executor(action.kind);
  auto decision = kind.recheck(*caller, job.content);
  // What the owner added in an edit needs no grant.
  if (decision.verdict == policy::Verdict::deny && action.version > 1) {
    decision = kind.recheck(*caller, store::content_at(tx.db, action, 1));
    decision.message = "It was edited, and the agent's own version is not allowed either.";
  }
  // So no tool can skip approval by passing a decision of its own to Outbox::propose().
  if (action.is_unheld() && decision.verdict == policy::Verdict::hold) {
    decision = {policy::Verdict::deny, decision.rule, "It now needs approval. Ask again."};
  }
  if (decision.verdict != policy::Verdict::deny) return std::nullopt;
  return Outcome{Outcome::failed,
                 cat("The token's grant no longer allows this. ", decision.message)};
}

void Dispatcher::move_step(Tx& tx, const Job& job, std::size_t position, StepState from,
                           StepState to) {
  if (!store::update_step(tx.db, job.action, position, from, to)) {
    throw std::logic_error("a step is not in the state in which the dispatcher left it");
  }
}

// Runs the step, and sorts whatever goes wrong into retry, failed or unknown.
Outcome Dispatcher::attempt(Job& job, std::size_t position) {
  auto& step = job.content.steps[position];
  std::optional<Outcome> objected;
  const auto advance = [&](StepState to, Survives survives) {
    objected = core_.db.write(
        [&](Tx& tx) {
          auto found = objection(tx, job);
          if (!found) move_step(tx, job, position, step.state, to);
          return found;
        },
        survives);
    if (objected) throw Error(Code::denied, objected->detail);
    step.state = to;
  };
  try {
    if (step.essential) advance(StepState::running, Survives::crash);
    const auto commit = [&] { advance(StepState::committed, Survives::power_loss); };
    return outbox_.executor(job.action.kind).run({job.action, job.content, position, commit});
  } catch (const Error& error) {
    if (objected) return *objected;
    if (step.state == StepState::committed) return {Outcome::unknown, error.what()};
    const bool passing = error.code() == Code::upstream || error.code() == Code::unauthorized;
    return {passing ? Outcome::retry : Outcome::failed, error.what()};
  } catch (const std::exception& fault) {
    log_fault("dispatcher", fault, job.action.id);
    return {step.state == StepState::committed ? Outcome::unknown : Outcome::retry,
            std::string(sql::is_full_disk(fault)
                            ? sql::kDiskIsFull
                            : "Postern met a fault of its own; its log has the cause.")};
  }
}

void Dispatcher::conclude(Tx& tx, Job& job, std::size_t position, StepState reached,
                          Outcome::Status status) {
  auto& action = job.action;
  switch (status) {
    case Outcome::done:
      return move_step(tx, job, position, reached, StepState::done);
    case Outcome::retry:
      move_step(tx, job, position, reached, StepState::waiting);
      if (!outbox_.executor(action.kind).is_run_by_owner()) action.not_before = next_try(action);
      action.troubled = !action.is_unheld();
      return outbox_.change(tx, action, State::approved, "retry");
    case Outcome::hold:
      move_step(tx, job, position, reached, StepState::waiting);
      return outbox_.hold_anew(tx, action, kRule);
    case Outcome::failed:
      move_step(tx, job, position, reached, StepState::failed);
      return outbox_.change(tx, action, State::failed, kRule);
    case Outcome::unknown:
      move_step(tx, job, position, reached, StepState::committed);
      return outbox_.change(tx, action, State::unknown, kRule);
  }
}

// Only this thread knows what the server said, and no other takes up an action that is `sending`.
// So it waits for as long as the database cannot be written. After a stop, recover() decides.
void Dispatcher::write_down(Job& job, const std::function<void(Tx&)>& work) {
  const auto before = job.action;
  for (bool logged = false;; logged = true) {
    try {
      return core_.db.write(work);
    } catch (const sql::Failure& fault) {
      job.action = before;
      if (!logged) log_fault("dispatcher", fault, before.id);
      std::unique_lock lock(mutex_);
      if (changed_.wait_for(lock, kWritePause, [this] { return stopping_; })) throw;
    }
  }
}

// True if the action goes on.
bool Dispatcher::run_essential(Job& job, std::size_t position) {
  const auto outcome = attempt(job, position);
  const auto reached = job.content.steps[position].state;
  add_sentence(job.action.problem, outcome.detail);
  job.amiss = job.amiss || outcome.amiss;
  job.action.troubled = job.amiss && !job.action.is_unheld();
  write_down(job, [&](Tx& tx) { conclude(tx, job, position, reached, outcome.status); });
  return outcome.status == Outcome::done;
}

void Dispatcher::tidy_and_finish(Job& job) {
  auto& action = job.action;
  action.not_before.reset();
  for (std::size_t i = 0; i < job.content.steps.size(); ++i) {
    const auto& step = job.content.steps[i];
    const auto failure = cat("It is done, but \"", step.name, "\" failed");
    // Each attempt words the problem anew, and must not hide what an earlier one gave up on.
    if (step.state == StepState::failed) add_sentence(action.problem, failure + '.');
    if (step.essential || step.state != StepState::waiting) continue;
    const auto outcome = attempt(job, i);
    if (outcome.due) {
      action.not_before = outcome.due;
      continue;
    }
    const bool done = outcome.status == Outcome::done;
    if (!done) add_sentence(action.problem, failure + ':');
    add_sentence(action.problem, outcome.detail);
    if (outcome.status == Outcome::retry && action.attempts < kTidyAttempts) {
      action.not_before = next_try(action);
      continue;
    }
    action.troubled = action.troubled || !done;
    write_down(job, [&](Tx& tx) {
      move_step(tx, job, i, StepState::waiting, done ? StepState::done : StepState::failed);
    });
  }
  write_down(job, [&](Tx& tx) { outbox_.change(tx, action, State::done, kRule); });
}

Time Dispatcher::next_try(const Action& action) const {
  const auto doublings = std::clamp<std::int64_t>(action.attempts - 1, 0, 10);
  return core_.now() + std::min(core_.settings.first_retry * (1 << doublings), kLongestWait);
}

}  // namespace postern
