// Actions, with their versions and steps. Only the outbox changes them.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

enum class State { held, approved, sending, done, rejected, withdrawn, expired, failed, unknown };
std::string_view state_name(State state);
Strings state_names();
// Throws Error for a name that is none.
State state_named(std::string_view name);

enum class StepState {
  waiting,
  running,    // Claimed, and nothing can have happened outside.
  committed,  // It may have happened. Found like this after a crash, its outcome is unknown.
  done,
  failed,
};

struct Step {
  std::string name;
  // Otherwise it only tidies the owner's mailbox afterwards. Such a step may be repeated, and
  // cannot fail its action.
  bool essential = true;
  StepState state = StepState::waiting;
};

// One version of an action: all that would happen.
struct Content {
  std::string title;    // For lists,
  Strings recipients;   // as are these. A card is drawn from the payload and the body.
  std::string payload;  // JSON, in the form of its kind.
  std::string body;     // The bytes that would leave.
  std::vector<Step> steps;
};

struct Action {
  std::int64_t number = 0;
  std::string id;
  std::int64_t user_id = 0;
  std::int64_t token_id = 0;
  std::int64_t root_id = 0;
  std::string kind;
  std::int64_t account_id = 0;
  bool by_owner = false;  // The owner's own act on an agent's work, such as sending its draft.
  std::string reason;
  std::string why_held;
  Time created;
  Time expires;

  State state = State::held;
  std::int64_t version = 1;
  std::string approved_digest;
  std::string choice;  // What the owner chose beside approving, where the kind offers a choice.
  std::string note;
  std::string problem;
  Time updated;
  std::optional<Time> not_before;
  std::optional<Time> dispatched;
  std::int64_t attempts = 0;
  std::int64_t change = 0;

  // Of its user, its token and its current version.
  std::string user;
  std::string agent;
  std::string digest;
  std::string title;
  Strings recipients;

  std::int64_t upstream_id = 0;  // The service that it calls, if any.
  std::string standing_id;       // The standing approval that approved it, if one did.
  // It is not going as the owner was led to expect, and stays in their queue until they see to it.
  bool troubled = false;
  bool settled = false;           // Its outcome is the owner's word.
  std::optional<Time> scheduled;  // As Executor::schedule() gave them at its latest approval.
  std::string basis;

  // Its token's grant let it go ahead without being held.
  bool is_unheld() const { return !by_owner && why_held.empty(); }
  // The owner or a standing approval has approved it, and the dispatcher has not yet tried it.
  bool is_delayed() const {
    return state == State::approved && attempts == 0 && !dispatched && !is_unheld();
  }
  // Troubled, or approved and still not tried long after its time.
  bool is_in_trouble(Time now) const {
    return troubled || (is_delayed() && not_before && *not_before + Seconds(60) < now);
  }
};

namespace store {

std::optional<Action> action_by_id(sql::Connection& db, std::string_view id);
std::optional<Action> action_by_number(sql::Connection& db, std::int64_t number);
// Its owner has rejected it, and can still undo that.
bool is_being_rejected(sql::Connection& db, std::string_view id);
Content content_of(sql::Connection& db, const Action& action);
// An earlier version, with the steps of the current one.
Content content_at(sql::Connection& db, const Action& action, std::int64_t version);
std::string payload_of(sql::Connection& db, const Action& action);
std::vector<Step> steps_of(sql::Connection& db, const Action& action);

void insert_action(sql::Connection& db, const Action& action, const Content& content,
                   std::string_view request_hash);
// Makes the content, whose digest the action already has, its next version.
void add_version(sql::Connection& db, Action& action, const Content& content);
// Stores what can change, if the row is still in state `from` and at this version.
bool update_action(sql::Connection& db, const Action& action, State from);
// If the step is still in state `from`.
bool update_step(sql::Connection& db, const Action& action, std::size_t position, StepState from,
                 StepState to);

// A token's own actions.
std::optional<Action> unfinished_action(sql::Connection& db, std::int64_t token_id,
                                        std::string_view request_hash);
std::int64_t latest_change(sql::Connection& db, std::int64_t token_id);
std::int64_t held_in_family(sql::Connection& db, std::int64_t root_id);
// A user's actions in one state, the oldest first.
std::vector<Action> actions_in(sql::Connection& db, std::int64_t user_id, State state);
// Of all users.
std::vector<Action> overdue_actions(sql::Connection& db, Time now);
std::vector<Action> due_actions(sql::Connection& db, Time now);
std::vector<Action> sending_actions(sql::Connection& db);

}  // namespace store
}  // namespace postern
