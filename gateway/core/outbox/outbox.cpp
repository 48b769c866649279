#include "gateway/core/outbox/outbox.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/log.hpp"
#include "gateway/core/identity/usage.hpp"
#include "policy/values/unicode.hpp"

namespace postern {
namespace {

constexpr std::size_t kLongestNote = 4000;

bool is_waiting(State state) { return state == State::held || state == State::approved; }
bool is_cancellation(State state) {
  return state == State::rejected || state == State::withdrawn || state == State::expired;
}

bool may_change(State from, State to) {
  switch (from) {
    case State::held:
      return to != State::sending && to != State::unknown;
    case State::approved:
      return to != State::done && to != State::unknown;
    case State::sending:
      return to != State::sending && !is_cancellation(to);
    case State::failed:
    case State::expired:
      return to == State::held;
    case State::unknown:
      return to == State::approved || to == State::done || to == State::failed;
    case State::done:
      return to == State::done;  // The steps that tidy up may come later.
    default:
      return false;
  }
}

Error no_such_action() {
  return {Code::not_found, "There is no action with that id. List the actions to find it."};
}

Action of_user(sql::Connection& db, const User& user, std::string_view id) {
  auto action = store::action_by_id(db, id);
  if (!action || action->user_id != user.id) throw no_such_action();
  return std::move(*action);
}

Action of_token(sql::Connection& db, const Caller& caller, std::string_view id) {
  auto action = store::action_by_id(db, id);
  if (!action || action->token_id != caller.token().id || action->by_owner) throw no_such_action();
  return std::move(*action);
}

Error too_late(const Action& action, std::string_view verb) {
  return {Code::conflict, cat("This action is ", state_name(action.state), ", so it cannot be ",
                              verb, ". Nothing was changed.")};
}

void require_digest(const Action& action, std::string_view digest, std::string_view verb) {
  if (action.state != State::held) throw too_late(action, verb);
  if (iequals(trim(digest), action.digest)) return;
  throw Error(Code::conflict, cat("That digest is not this action's current one, so nothing was ",
                                  verb, ". Look at the action again and approve what you see."));
}

std::string undo_key(const Action& action) { return "undo:" + action.id; }

std::optional<Action> repeated(sql::Connection& db, const Caller& caller,
                               const RequestKey& request) {
  const auto token_id = caller.token().id;
  if (request.key.empty()) return store::unfinished_action(db, token_id, request.hash);
  const auto id = request.earlier_result(db, token_id);
  return id ? store::action_by_id(db, *id) : std::nullopt;
}

}  // namespace

std::string digest_of(std::string_view kind, const Content& content) {
  std::string steps;
  for (const auto& step : content.steps) steps += cat(step.essential ? '!' : '?', step.name, '\n');
  return hex(crypto::sha256({kind, steps, content.payload, content.body}));
}

Executor& Outbox::executor(const std::string& kind) const {
  const auto found = executors_.find(kind);
  if (found == executors_.end()) throw std::logic_error("no feature declares the kind " + kind);
  return *found->second;
}

void Outbox::record(Tx& tx, const Action& action, std::string_view rule) {
  const auto verdict = action.state == State::held                                      ? "hold"
                       : is_cancellation(action.state) || action.state == State::failed ? "deny"
                                                                                        : "allow";
  core_.audit.append(tx, {action.user,
                          action.agent,
                          cat("action.", state_name(action.state)),
                          verdict,
                          std::string(rule),
                          {action.id, action.digest},
                          action.recipients});
  core_.notify_after(tx, action.user_id);
  tx.after_commit.emplace_back([this, id = action.id, user = action.user, kind = action.kind,
                                state = action.state, by = std::string(rule)] {
    core_.counters.count_change(state_name(state));
    const bool amiss = state == State::failed || state == State::unknown;
    log(amiss ? Level::warning : Level::info, cat("action.", state_name(state)),
        {{"id", id}, {"user", user}, {"kind", kind}, {"rule", by}});
  });
}

void Outbox::wake_dispatcher_after(Tx& tx, const Action& action) {
  if (action.not_before) tx.after_commit.emplace_back([this] { work_is_due_(); });
}

void Outbox::change(Tx& tx, Action& action, State to, std::string_view rule) {
  const auto from = action.state;
  const bool ends = to == State::failed || (to == State::expired && from == State::approved);
  if (to == State::unknown || ends || to == State::held || is_cancellation(to)) {
    action.troubled = to == State::unknown || (ends && !action.is_unheld());
  }
  if (is_cancellation(to)) {
    const auto steps = store::steps_of(tx.db, action);
    if (!steps.empty() && steps.front().state == StepState::done) {
      action.problem = cat("It was ", state_name(to), " after some of its steps had happened.");
      to = State::failed;
    }
  }
  if (to != State::approved && to != State::done) action.not_before.reset();
  action.state = to;
  action.updated = core_.now();
  if (!may_change(from, to) || !store::update_action(tx.db, action, from)) {
    throw Error(Code::conflict, "The action has changed meanwhile. Look at it again.");
  }
  record(tx, action, rule);
  wake_dispatcher_after(tx, action);
  on_change(tx, action);
}

Action Outbox::insert(Tx& tx, Action action, const Proposal& proposal,
                      std::string_view request_hash, std::string_view rule) {
  action.id = crypto::random_id("a");
  executor(proposal.kind);
  action.kind = proposal.kind;
  action.upstream_id = proposal.upstream_id;
  action.account_id = proposal.account_id;
  action.reason = proposal.reason;
  action.title = proposal.content.title;
  action.recipients = proposal.content.recipients;
  action.created = action.updated = core_.now();
  action.expires = action.created + core_.settings.hold;
  if (action.state == State::approved) {
    action.approved_digest = action.digest;
    action.not_before = action.created + proposal.delay;
  }
  if (proposal.also) proposal.also(tx, action);
  store::insert_action(tx.db, action, proposal.content, request_hash);
  record(tx, action, rule);
  if (!proposal.run_by_its_call) wake_dispatcher_after(tx, action);
  return action;
}

std::optional<Action> Outbox::repeat(const Caller& caller, const RequestKey& request) {
  auto action = repeated(*core_.db.read(), caller, request);
  if (!action) return std::nullopt;
  action = up_to_date(std::move(*action));
  return request.key.empty() && action->state == State::expired ? std::nullopt : action;
}

Action Outbox::propose(const Caller& caller, const RequestKey& request,
                       const policy::Decision& decision, const Proposal& proposal) {
  if (decision.verdict == policy::Verdict::deny) throw Error(Code::denied, decision.message);
  const bool held = decision.verdict != policy::Verdict::allow;
  const Action fresh{.user_id = caller.user.id,
                     .token_id = caller.token().id,
                     .root_id = caller.root().id,
                     .why_held = held ? decision.message : "",
                     .state = held ? State::held : State::approved,
                     .user = caller.user.name,
                     .agent = caller.token().name,
                     .digest = digest_of(proposal.kind, proposal.content)};
  return core_.db.write([&](Tx& tx) {
    require_still_valid(tx.db, caller, core_.now());
    if (auto earlier = repeated(tx.db, caller, request)) return std::move(*earlier);
    const auto limit = core_.settings.held_actions;
    if (held && store::held_in_family(tx.db, fresh.root_id) >= limit) {
      throw Error(Code::limited,
                  cat("This token has ", counted(limit, "action"), " waiting for the owner, which ",
                      "is the limit (limits.held_actions). Wait for a decision, or withdraw one."));
    }
    auto action = insert(tx, fresh, proposal, request.hash, decision.rule);
    request.remember(tx, fresh.token_id, action.id);
    return action;
  });
}

Action Outbox::order(const Proof& proof, std::int64_t token_id, const Proposal& proposal) {
  if (!proof.standing_id.empty() || proof.purpose != digest_of(proposal.kind, proposal.content)) {
    throw Error(Code::conflict, "That is not what you approved, so nothing was done.");
  }
  return insert_approved(proof.user, token_id, proposal);
}

Action Outbox::insert_approved(const User& user, std::int64_t token_id, const Proposal& proposal) {
  const auto digest = digest_of(proposal.kind, proposal.content);
  return core_.db.write([&](Tx& tx) {
    const auto author = load_caller(tx.db, token_id, core_.now()).value();
    return insert(tx,
                  {.user_id = user.id,
                   .token_id = token_id,
                   .root_id = author.root().id,
                   .by_owner = true,
                   .state = State::approved,
                   .user = user.name,
                   .agent = author.token().name,
                   .digest = digest},
                  proposal, "", "owner");
  });
}

Action Outbox::up_to_date(Action action) {
  if (!is_waiting(action.state) || core_.now() < action.expires) return action;
  expire_overdue();
  return store::action_by_id(*core_.db.read(), action.id).value_or(action);
}

Action Outbox::find(const Caller& caller, std::string_view id) {
  return up_to_date(of_token(*core_.db.read(), caller, id));
}

Action Outbox::find(const Actor& actor, std::string_view id) {
  return up_to_date(of_user(*core_.db.read(), actor.user(), id));
}

Action Outbox::withdraw(const Caller& caller, std::string_view id) {
  expire_overdue();
  return core_.db.write([&](Tx& tx) {
    auto action = of_token(tx.db, caller, id);
    if (action.state == State::withdrawn) return action;
    if (!is_waiting(action.state)) throw too_late(action, "withdrawn");
    action.problem.clear();
    change(tx, action, State::withdrawn, "agent");
    return action;
  });
}

Action Outbox::approve(const Proof& proof, std::string_view id, std::string_view choice,
                       Seconds delay) {
  expire_overdue();
  return core_.db.write([&](Tx& tx) { return approve(tx, proof, id, choice, delay); });
}

Action Outbox::approve(Tx& tx, const Proof& proof, std::string_view id, std::string_view choice,
                       Seconds delay) {
  auto action = of_user(tx.db, proof.user, id);
  const bool standing = !proof.standing_id.empty();
  if (standing && action.token_id != proof.token_id) throw no_such_action();
  require_digest(action, proof.purpose, "approved");
  if (store::is_being_rejected(tx.db, id)) {
    throw Error(Code::conflict,
                "You have just rejected this, so it was not approved. Undo that first.");
  }
  const auto choices = executor(action.kind).choices();
  if (!choice.empty() && !contains(choices, choice)) {
    throw invalid(cat(in_quotes(choice), " is no choice here. ", suggestion(choice, choices)));
  }
  action.choice = choice.empty() && !choices.empty() ? choices.front() : std::string(choice);
  action.problem.clear();
  action.standing_id = proof.standing_id;
  action.approved_digest = action.digest;
  if (!executor(action.kind).is_run_by_owner()) action.not_before = core_.now() + delay;
  action.scheduled.reset();
  if (const auto schedule = executor(action.kind).schedule(tx.db, action)) {
    std::tie(action.scheduled, action.basis) = *schedule;
    action.not_before = std::max(schedule->first, core_.now() + delay);
    action.expires = schedule->first + core_.settings.hold;
  }
  change(tx, action, State::approved, standing ? standing_rule(proof.standing_id) : "owner");
  return action;
}

void Outbox::hold_anew(Tx& tx, Action& action, std::string_view rule) {
  for (auto position = store::steps_of(tx.db, action).size(); position-- > 0;) {
    store::update_step(tx.db, action, position, StepState::failed, StepState::waiting);
  }
  if (action.is_unheld()) action.why_held = "It did not go through by itself.";
  action.approved_digest.clear();
  action.standing_id.clear();
  action.attempts = 0;
  action.dispatched.reset();
  action.settled = false;
  change(tx, action, State::held, rule);
}

Action Outbox::take_back(const Actor& actor, std::string_view id) {
  return core_.db.write([&](Tx& tx) {
    auto action = of_user(tx.db, actor.user(), id);
    if (action.state != State::approved) {
      throw Error(Code::conflict, "It is too late to undo this. Its card shows what became of it.");
    }
    // A draft goes back to being a draft.
    action.by_owner ? change(tx, action, State::withdrawn, "undo") : hold_anew(tx, action, "undo");
    return action;
  });
}

void Outbox::report(const Action& seen, const std::string& problem) {
  core_.db.write([&](Tx& tx) {
    auto action = store::action_by_id(tx.db, seen.id);
    if (!action || action->change != seen.change) return;
    action->problem = problem;
    if (action->state == State::approved) return hold_anew(tx, *action, "news");
    action->troubled = true;
    change(tx, *action, State::done, "news");
  });
}

Action Outbox::retry(const Actor& actor, std::string_view id) {
  expire_overdue();
  return core_.db.write([&](Tx& tx) {
    auto action = of_user(tx.db, actor.user(), id);
    const auto state = action.state;
    if (state != State::failed && state != State::expired && state != State::approved)
      throw too_late(action, "retried");
    if (!action.by_owner && load_caller(tx.db, action.token_id, action.created).value().revoked()) {
      throw Error(Code::conflict,
                  "Its token was revoked, so it cannot be retried. Have an agent propose it anew.");
    }
    action.expires = core_.now() + core_.settings.hold;
    hold_anew(tx, action, "owner");
    return action;
  });
}

Action Outbox::dismiss(const Actor& actor, std::string_view id) {
  return core_.db.write([&](Tx& tx) {
    auto action = of_user(tx.db, actor.user(), id);
    const auto state = action.state;
    if (state != State::failed && state != State::expired && state != State::done)
      throw too_late(action, "dismissed");
    action.troubled = false;
    store::update_action(tx.db, action, state);
    core_.audit.append(
        tx, {action.user, action.agent, "action.dismissed", "allow", "owner", {action.id}});
    core_.notify_after(tx, action.user_id);
    return action;
  });
}

Action Outbox::revise(const Actor& actor, std::string_view id, std::string_view digest,
                      const Content& content) {
  expire_overdue();
  return core_.db.write([&](Tx& tx) {
    auto action = of_user(tx.db, actor.user(), id);
    require_digest(action, digest, "edited");
    if (contains(mapped(store::steps_of(tx.db, action), &Step::state), StepState::done)) {
      throw Error(Code::conflict, "A part of this has happened, so it cannot be edited.");
    }
    action.digest = digest_of(action.kind, content);
    action.title = content.title;
    action.recipients = content.recipients;
    action.problem.clear();
    store::add_version(tx.db, action, content);
    change(tx, action, State::held, "edit");
    return action;
  });
}

void Outbox::check_note(std::string_view note) {
  if (note.size() <= kLongestNote) return;
  throw Error(Code::too_large, cat("A note can have ", kLongestNote, " bytes. Shorten it."));
}

Action Outbox::reject(const Actor& actor, std::string_view id, std::string_view note) {
  expire_overdue();
  return core_.db.write([&](Tx& tx) { return reject(tx, actor, id, note); });
}

Action Outbox::reject(Tx& tx, const Actor& actor, std::string_view id, std::string_view note) {
  check_note(note);
  auto action = of_user(tx.db, actor.user(), id);
  if (!is_waiting(action.state)) throw too_late(action, "rejected");
  action.note = repair_utf8(trim(note));
  std::erase(action.note, '\r');
  action.problem.clear();
  change(tx, action, State::rejected, "owner");
  return action;
}

Action Outbox::answer(const Actor& actor, std::string_view id, std::string_view text) {
  expire_overdue();
  return core_.db.write([&](Tx& tx) {
    auto action = of_user(tx.db, actor.user(), id);
    if (!store::steps_of(tx.db, action).empty()) throw invalid("Only a question takes an answer.");
    if (action.state != State::held) throw too_late(action, "answered");
    action.note = text;
    change(tx, action, State::done, "owner");
    return action;
  });
}

Action Outbox::settle(const Actor& actor, std::string_view id, bool happened) {
  return core_.db.write([&](Tx& tx) {
    auto action = of_user(tx.db, actor.user(), id);
    if (action.state != State::unknown) throw too_late(action, "settled");
    const auto steps = store::steps_of(tx.db, action);
    bool essential_left = false;
    bool any_left = false;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      store::update_step(tx.db, action, i, StepState::committed,
                         happened ? StepState::done : StepState::failed);
      if (steps[i].state != StepState::waiting) continue;
      any_left = true;
      essential_left = essential_left || steps[i].essential;
    }
    action.problem = happened ? "" : "The owner found that it had not been sent.";
    action.attempts = 0;
    action.settled = true;
    action.troubled = false;
    if (any_left) action.not_before = core_.now();
    const auto rest = essential_left ? State::approved : State::done;
    change(tx, action, happened ? rest : State::failed, "owner");
    return action;
  });
}

bool Outbox::can_undo(sql::Connection& db, const Action& action, const Content& content) const {
  if (action.by_owner || (action.state != State::done && action.state != State::failed) ||
      !executor(action.kind).reversal(content) || content.steps.empty() ||
      content.steps.front().state != StepState::done) {
    return false;
  }
  const auto earlier = store::keyed_request(db, action.token_id, undo_key(action));
  if (!earlier) return true;
  const auto state = store::action_by_id(db, earlier->result_id).value().state;
  return state == State::failed || is_cancellation(state);
}

Action Outbox::undo(const Actor& actor, std::string_view id) {
  const auto done = find(actor, id);
  const auto content = store::content_of(*core_.db.read(), done);
  auto reversal = executor(done.kind).reversal(content);
  if (!reversal) throw invalid("Only marks, flags, labels and moves can be undone.");
  const auto once = [&](Tx& tx, const Action& action) {
    if (!can_undo(tx.db, done, content)) {
      throw Error(Code::conflict, "This has changed nothing yet, or has been undone already.");
    }
    store::add_keyed_request(tx.db, done.token_id, undo_key(done), {"", action.id});
  };
  return insert_approved(actor.user(), done.token_id,
                         {done.kind, done.account_id, std::move(*reversal), "", once});
}

int Outbox::stop_revoked(Tx& tx, std::int64_t user_id, const std::vector<std::int64_t>& token_ids) {
  const auto is_theirs = [&](const Action& action) {
    return !action.by_owner && contains(token_ids, action.token_id);
  };
  return stop_waiting(tx, user_id, is_theirs, "Its token was revoked.");
}

int Outbox::stop_waiting(Tx& tx, std::int64_t user_id,
                         const std::function<bool(const Action&)>& match, const std::string& why) {
  int stopped = 0;
  for (const auto state : {State::held, State::approved}) {
    for (auto& action : store::actions_in(tx.db, user_id, state)) {
      if (!match(action)) continue;
      action.problem = why;
      change(tx, action, State::withdrawn, "owner");
      ++stopped;
    }
  }
  return stopped;
}

int Outbox::doubt_unfinished(Tx& tx, std::int64_t user_id, const std::string& why) {
  int doubted = 0;
  for (const auto state : {State::held, State::approved, State::sending}) {
    for (auto& action : store::actions_in(tx.db, user_id, state)) {
      // With no step left waiting, settling it cannot send it.
      const auto steps = store::steps_of(tx.db, action);
      for (std::size_t i = 0; i < steps.size(); ++i) {
        if (!steps[i].essential || steps[i].state == StepState::done) continue;
        store::update_step(tx.db, action, i, steps[i].state, StepState::committed);
      }
      action.state = State::unknown;
      action.troubled = true;
      action.problem = why;
      action.updated = core_.now();
      action.dispatched = action.dispatched.value_or(action.updated);
      action.not_before.reset();
      store::update_action(tx.db, action, state);
      record(tx, action, "restore");
      ++doubted;
    }
  }
  return doubted;
}

void Outbox::try_again(std::int64_t user_id, std::int64_t account_id) {
  core_.db.write([&](Tx& tx) {
    for (auto& action : store::actions_in(tx.db, user_id, State::approved)) {
      if (action.account_id != account_id || action.attempts == 0 || !action.not_before) continue;
      action.not_before = core_.now();
      change(tx, action, State::approved, "retry");
    }
  });
}

void Outbox::expire_overdue() {
  if (store::overdue_actions(*core_.db.read(), core_.now()).empty()) return;
  core_.db.write([&](Tx& tx) {
    for (auto& action : store::overdue_actions(tx.db, core_.now())) {
      change(tx, action, State::expired, "outbox.hold");
    }
  });
}

}  // namespace postern
