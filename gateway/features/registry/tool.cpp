#include "gateway/features/registry/tool.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/sorted_text.hpp"
#include "gateway/features/registry/action_lists.hpp"
#include "gateway/features/registry/registry.hpp"

namespace postern {
namespace {

constexpr std::pair<State, std::string_view> kMeanings[] = {
    {State::held, "Waiting for the owner's decision. Nothing has been sent or done."},
    {State::approved, "Approved, and not yet carried out."},
    {State::sending, "Being carried out."},
    {State::done, "Carried out."},
    {State::rejected, "The owner rejected it. Read any note before you propose it again."},
    {State::withdrawn, "Withdrawn. Nothing was sent or done."},
    {State::expired, "It expired before it could be carried out. Nothing was sent or done."},
    {State::failed, "It failed: see the problem."},
    {State::unknown,
     "It may or may not have left. The owner will find out; do not send it again."}};

}  // namespace

std::string_view verdict_name(policy::Verdict verdict) {
  return verdict == policy::Verdict::allow  ? "allow"
         : verdict == policy::Verdict::hold ? "hold"
                                            : "deny";
}

Call::Call(const Registry& registry, const Caller& by, const Tool& called, json::object& checked,
           Event so_far)
    : caller(by),
      tool(called),
      args(checked),
      settings(registry.core_.settings),
      record(std::move(so_far)),
      registry_(registry),
      args_(checked) {}

Time Call::now() const { return registry_.core_.now(); }

void Call::enforce(const policy::Decision& decision) {
  record.verdict = verdict_name(decision.verdict);
  record.rule = decision.rule;
  if (decision.verdict == policy::Verdict::deny) throw Error(Code::denied, decision.message);
}

policy::Decision Call::within(const Quota& quota, policy::Decision decision) const {
  try {
    if (decision.verdict != policy::Verdict::deny)
      quota.require(*registry_.core_.db.read(), caller, now());
    return decision;
  } catch (const Error& spent) {
    return {policy::Verdict::deny, std::string(quota.name), spent.what()};
  }
}

const RequestKey& Call::request_key() const {
  constexpr std::string_view kKey = "idempotency_key";
  if (!key_) key_ = {crypto::sha256({tool.name, sorted_text(args, kKey)}), text_at(args, kKey)};
  return *key_;
}

json::object Call::take_args() {
  request_key();
  return std::move(args_);
}

std::optional<Action> Call::repeated() const {
  return registry_.outbox_.repeat(caller, request_key());
}

Action Call::propose(const policy::Decision& decision, Proposal proposal, std::string_view part) {
  enforce(decision);
  if (proposal.reason.empty()) proposal.reason = text_at(args, "reason");
  const auto key =
      part.empty() ? request_key() : RequestKey{crypto::sha256({request_key().hash, part})};
  auto action = registry_.outbox_.propose(caller, key, decision, proposal);
  if (action.state == State::held) registry_.on_hold(action.id);
  return action;
}

void Call::run_now(const Action& action) const {
  if (action.state == State::approved) registry_.dispatcher_.run_now(action.id);
}

Action Call::find_action(std::string_view id) const { return registry_.outbox_.find(caller, id); }

Action Call::withdraw(std::string_view id) const { return registry_.outbox_.withdraw(caller, id); }

std::vector<Action> Call::actions(std::optional<State> state, std::int64_t before,
                                  std::size_t limit) const {
  registry_.outbox_.expire_overdue();
  return store::token_actions(*registry_.core_.db.read(), caller.token().id, state, before, limit);
}

std::int64_t Call::latest_change() const {
  return store::latest_change(*registry_.core_.db.read(), caller.token().id);
}

std::vector<Action> Call::decided_since(std::int64_t change, std::size_t limit) const {
  return store::decided_since(*registry_.core_.db.read(), caller.token().id, change, limit);
}

json::object Call::describe(const Action& action) {
  if (!contains(record.ids, action.id)) record.ids.push_back(action.id);
  json::object result{{"action_id", action.id},
                      {"kind", action.kind},
                      {"state", state_name(action.state)},
                      {"message", value_for(kMeanings, action.state)},
                      {"created", rfc3339(action.created)}};
  if (action.state == State::held) result["expires"] = rfc3339(action.expires);
  if (!action.note.empty()) {
    result["note"] = action.note;
    if (caller.token().run_id) shown.push_back({"", std::string(Shown::kOwner)});
    if (caller.token().run_id || action.state == State::done)
      shown.push_back(
          owners_words(action.state == State::done ? "your answer" : "your note", action.note));
  }
  if (!action.problem.empty()) result["problem"] = action.problem;
  if (action.state == State::failed) {
    json::array happened;
    for (const auto& step : store::steps_of(*registry_.core_.db.read(), action)) {
      if (step.state == StepState::done) happened.emplace_back(step.name);
    }
    result["steps_done"] = std::move(happened);
  }
  registry_.kind(action.kind).report(action, *this, result);
  return result;
}

json::object Call::follow(const std::string& id, Seconds patience, bool while_held) {
  const auto action = find_action(id);
  if (action.state == State::approved || action.state == State::sending ||
      (while_held && action.state == State::held)) {
    wait = patience;
    again = [=](Call& later) { return later.follow(id, patience, while_held); };
  }
  return describe(action);
}

std::pair<std::string, std::shared_ptr<const Caller>> Call::narrow(
    const policy::Grant& grant) const {
  const auto secret = registry_.tokens_.narrow(caller, grant);
  return {secret, registry_.tokens_.identify(secret)};
}

void Tool::check(json::object& given) const {
  if (!foreign_schema) check_arguments(args, given);
}

json::object Tool::schema() const { return foreign_schema ? *foreign_schema : input_schema(args); }

Quota quota_by_run(const Caller& caller, std::string_view name, std::string_view noun, int per_day,
                   int per_run) {
  return {name, noun, mapped(caller.chain, [&](const Token& token) {
            return token.run_id ? per_run : per_day;
          })};
}

std::vector<Arg> with_request_args(std::vector<Arg> args, Explain explain) {
  const bool words = explain == Explain::yes;
  args.push_back(
      {.name = "reason", .description = words ? "Why, for the owner." : "", .most = 2000});
  args.push_back({.name = "idempotency_key",
                  .description = words ? "Repeat it on a retry, and nothing is made twice." : "",
                  .most = 200});
  return args;
}

Arg cursor_arg() { return {.name = "cursor", .description = "From next_cursor.", .most = 16384}; }

}  // namespace postern
