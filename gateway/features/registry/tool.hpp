// A tool is declared once. Its checks, its schema and its place in MCP, REST and OpenAPI follow.
#pragma once

#include "gateway/core/identity/limits.hpp"
#include "gateway/core/identity/usage.hpp"
#include "gateway/core/outbox/outbox.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct Arg {
  enum Type { text, time, integer, flag, texts, object, objects };
  std::string_view name;
  Type type = text;
  std::string_view description;
  bool required = false;
  // For an integer its bounds; for text its most bytes, and for a list its most items, unless 0.
  std::int64_t least = 0;
  std::int64_t most = 0;
  Strings one_of;
  std::vector<Arg> members;  // Of each item of `objects`.
};

struct Tool;
class Registry;

// One run of a tool's handler, and all that the handler can reach: its caller's own actions and
// token. It has no key, no database and no way to approve. A feature adds the caller's view of its
// own data, through with_handle().
class Call {
 public:
  Call(const Registry& registry, const Caller& by, const Tool& called, json::object& checked,
       Event so_far);

  Time now() const;
  // Notes the decision for the record, and throws if it is a denial.
  void enforce(const policy::Decision& decision);
  // The decision, or a denial if the quota has no room.
  policy::Decision within(const Quota& quota, policy::Decision decision) const;

  const RequestKey& request_key() const;
  // Leaves `args` empty, so that the handler can free an upload. The request's key stays.
  json::object take_args();
  // The action that an earlier, equal call made.
  std::optional<Action> repeated() const;
  // Enforces the decision, and stores the action. Unless the proposal has a reason, it gets the
  // call's. A call that makes several names each but its last by a `part`.
  Action propose(const policy::Decision& decision, Proposal proposal, std::string_view part = {});
  // Carries out an action of the caller's that is due, on this thread.
  void run_now(const Action& action) const;

  // These see only the caller's own actions.
  Action find_action(std::string_view id) const;
  Action withdraw(std::string_view id) const;
  // The newest first, from before the action with that number.
  std::vector<Action> actions(std::optional<State> state, std::int64_t before,
                              std::size_t limit) const;
  std::int64_t latest_change() const;
  std::vector<Action> decided_since(std::int64_t change, std::size_t limit) const;
  // As the agent is told of it. It goes on record too.
  json::object describe(const Action& action);
  // The same, held back for up to `patience` while it may still change by itself or, if
  // `while_held`, by the owner's decision.
  json::object follow(const std::string& id, Seconds patience, bool while_held);

  // Makes a child of the caller's token. Gives its secret, and whom that names.
  std::pair<std::string, std::shared_ptr<const Caller>> narrow(const policy::Grant& grant) const;

  const Caller& caller;
  const Tool& tool;
  const json::object& args;  // Checked against the declaration, without nulls.
  const Settings& settings;
  Event record;  // The handler adds the ids, addresses, verdict and rule.
  std::vector<Shown> shown;

  // Set these to hold the answer back: `again` then gives a newer one whenever something of the
  // user's changes, until it no longer sets itself or the first `wait` is over.
  std::function<json::object(Call&)> again;
  Seconds wait{0};

 private:
  const Registry& registry_;
  json::object& args_;
  mutable std::optional<RequestKey> key_;
};

// A call of `policy explain`, whose answer goes to the owner. No handler is given one.
struct DryRun : Call {
  using Call::Call;
};

enum class Effect {
  reads,
  changes,  // Only the owner's own mailbox, or the token's own affairs.
  proposes,
};

struct Tool {
  std::string_view name;
  std::string_view description;
  policy::Ability needs = policy::Ability::none;
  Effect effect = Effect::reads;
  std::vector<Arg> args;
  std::function<json::object(Call&)> run;
  // What policy would say, with no effect. Unset where `needs` is all there is to it.
  std::function<policy::Decision(DryRun&)> judge;
  // Of another server's tool, in the place of `args`. That server checks the arguments.
  std::optional<json::object> foreign_schema;

  void check(json::object& given) const;
  json::object schema() const;
};

// A feature can make some of its tools for the occasion.
using ToolRef = std::shared_ptr<const Tool>;

// A handler that also gets its feature's handle for agents.
template <class Handle, class Result>
std::function<Result(Call&)> with_handle(const Handle& handle,
                                         Result (*handler)(Call&, const Handle&)) {
  return [&handle, handler](Call& call) { return handler(call, handle); };
}

// A quota that no grant sets: so many a day for a token, and fewer for one run of an automation.
Quota quota_by_run(const Caller& caller, std::string_view name, std::string_view noun, int per_day,
                   int per_run);

// The arguments, followed by `reason` and `idempotency_key`. Few tools explain those two: every
// word of a declaration is paid for in each of an agent's turns.
enum class Explain { no, yes };
std::vector<Arg> with_request_args(std::vector<Arg> args, Explain explain = Explain::no);
Arg cursor_arg();

// Drops nulls and checks the rest. Throws `invalid`, naming the argument.
void check_arguments(const std::vector<Arg>& declared, json::object& args);
json::object input_schema(const std::vector<Arg>& declared);

std::string_view verdict_name(policy::Verdict verdict);

}  // namespace postern
