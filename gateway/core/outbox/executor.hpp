// How one kind of action is carried out. Holding, expiry, retries, audit and crash safety are the
// outbox's.
#pragma once

#include <utility>

#include "gateway/core/identity/caller.hpp"
#include "gateway/core/outbox/actions.hpp"

namespace postern {

// One step of an action whose approval the dispatcher has checked. Nothing else can make one.
class ApprovedStep {
 public:
  ApprovedStep(const ApprovedStep&) = delete;
  ApprovedStep& operator=(const ApprovedStep&) = delete;

  const Action& action() const { return action_; }
  const Content& content() const { return content_; }
  std::size_t position() const { return position_; }
  const std::string& name() const { return content_.steps.at(position_).name; }
  // Call just before the effect becomes impossible to take back or to repeat safely. It throws if
  // the effect must not happen after all.
  void commit() const { commit_(); }

 private:
  friend class Dispatcher;
  ApprovedStep(const Action& action, const Content& content, std::size_t position,
               std::function<void()> commit)
      : action_(action), content_(content), position_(position), commit_(std::move(commit)) {}

  const Action& action_;
  const Content& content_;
  std::size_t position_;
  std::function<void()> commit_;
};

struct Outcome {
  enum Status {
    done,
    retry,  // Nothing happened, and a later try may work.
    failed,
    unknown,
    hold,  // Nothing happened, and the owner must decide again.
  };
  Status status = done;
  std::string detail;       // For the owner and the agent.
  bool amiss = false;       // It is done, but the other side has refused it.
  std::optional<Time> due;  // With `retry`, of a step that only tidies: it is not to happen before.
};

class Executor {
 public:
  virtual ~Executor() = default;

  // Asks policy again, as the token's grant now stands.
  virtual policy::Decision recheck(const Caller& caller, const Content& content) = 0;
  // An exception means `unknown` after commit(). Before it, it means `retry`, or `failed` for an
  // Error that no later try can mend.
  virtual Outcome run(const ApprovedStep& step) = 0;

  // What must happen before it can be tried, such as a sync, or nothing. It is asked each second.
  virtual std::string waits_for(const Action& /*action*/) { return {}; }

  // Asked as it is approved. If it is to happen at a later time: that time, and what the owner
  // could know of it now, by which run() can tell that something has changed.
  virtual std::optional<std::pair<Time, std::string>> schedule(sql::Connection& /*db*/,
                                                               const Action& /*action*/) {
    return std::nullopt;
  }

  // What the owner may choose when approving. The first is the default.
  virtual Strings choices() const { return {}; }
  // What would take back the steps that have happened. It needs no approval, so only a kind that
  // changes nothing but the owner's own mailbox may give one.
  virtual std::optional<Content> reversal(const Content& /*content*/) const { return std::nullopt; }
  // Whether the owner's own process does its one step, between Dispatcher::lend and take_report.
  virtual bool is_run_by_owner() const { return false; }
};

}  // namespace postern
