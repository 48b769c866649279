// The state machine of every action. Each change is one conditional UPDATE, in the same
// transaction as its audit entry.
//
//   held ──▶ approved ──▶ sending ──▶ done, failed, or unknown ──▶ settled by the owner
//     │  ◀──────┤  ◀─────────┘ nothing can have left
//     └─────────┴──▶ rejected, withdrawn or expired       (failed or expired ──▶ held, by the
//     owner)
#pragma once

#include <map>

#include "gateway/core/approval/proof.hpp"
#include "gateway/core/identity/actor.hpp"
#include "gateway/core/outbox/executor.hpp"

namespace postern {

// Recognises a call that an agent has made before, so that a retry makes nothing twice.
struct RequestKey {
  std::string hash;  // Of the tool and its arguments.
  std::string key;   // The agent's idempotency key, if it gave one.

  // The id that this key gave before. Throws `conflict` if it came with other arguments then.
  std::optional<std::string> earlier_result(sql::Connection& db, std::int64_t token_id) const;
  void remember(Tx& tx, std::int64_t token_id, const std::string& result_id) const;
};

// SHA-256, in hex, of all that would happen.
std::string digest_of(std::string_view kind, const Content& content);

struct Proposal {
  std::string kind;
  std::int64_t account_id = 0;
  Content content;
  std::string reason;
  // Runs in the transaction that stores the action, and may refuse it by throwing.
  std::function<void(Tx&, const Action&)> also;
  Seconds delay{0};  // For one that is approved as it is stored.
  // If it is approved as it is stored, the caller hands it to Dispatcher::run_now().
  bool run_by_its_call = false;
  std::int64_t upstream_id = 0;
};

class Outbox {
 public:
  explicit Outbox(Core& core) : core_(core) {}

  // False if the kind has one already.
  bool add_executor(const std::string& kind, Executor& executor) {
    return executors_.emplace(kind, &executor).second;
  }
  // Throws std::logic_error for a kind that no feature has declared.
  Executor& executor(const std::string& kind) const;

  // The action that an earlier, equal call made.
  std::optional<Action> repeat(const Caller& caller, const RequestKey& request);
  // Stores the action as policy decided: held, or approved by the grant alone. A denial throws.
  Action propose(const Caller& caller, const RequestKey& request, const policy::Decision& decision,
                 const Proposal& proposal);
  Action withdraw(const Caller& caller, std::string_view id);

  // These throw `not_found` for what is not that token's, or that user's.
  Action find(const Caller& caller, std::string_view id);
  Action find(const Actor& actor, std::string_view id);

  // Only these lead to `approved`, apart from a grant that needs no approval and an undo. The
  // proof's purpose must be the action's current digest.
  Action approve(const Proof& proof, std::string_view id, std::string_view choice,
                 Seconds delay = Seconds(0));
  Action approve(Tx& tx, const Proof& proof, std::string_view id, std::string_view choice,
                 Seconds delay);
  // An action of the owner's own making, on the work of that token, approved as it is stored.
  Action order(const Proof& proof, std::int64_t token_id, const Proposal& proposal);

  // Makes an approved action held again, unless it is being tried at this moment.
  Action take_back(const Actor& actor, std::string_view id);
  // The same for one that has failed or expired too. The steps that happened stay done.
  Action retry(const Actor& actor, std::string_view id);
  // Notes a problem that has come to light, unless the action has changed since it was read. One
  // that is approved is held again, and one that is done returns to the queue.
  void report(const Action& seen, const std::string& problem);
  // Takes a troubled action that has ended out of the queue.
  Action dismiss(const Actor& actor, std::string_view id);
  // Stores the owner's edit of the version with that digest as a new version, which is held.
  Action revise(const Actor& actor, std::string_view id, std::string_view digest,
                const Content& content);
  Action reject(const Actor& actor, std::string_view id, std::string_view note);
  Action reject(Tx& tx, const Actor& actor, std::string_view id, std::string_view note);
  // Throws for a note that reject() would refuse.
  static void check_note(std::string_view note);
  // Ends a held action that has no steps, and so can do nothing: a question.
  Action answer(const Actor& actor, std::string_view id, std::string_view text);
  Action settle(const Actor& actor, std::string_view id, bool happened);
  // Stores the Executor::reversal() of a finished action, as a new one.
  Action undo(const Actor& actor, std::string_view id);
  bool can_undo(sql::Connection& db, const Action& action, const Content& content) const;

  // Withdraws what tokens that were just revoked have waiting, and counts it.
  int stop_revoked(Tx& tx, std::int64_t user_id, const std::vector<std::int64_t>& token_ids);
  // Withdraws those of the user's waiting actions that match, and counts them.
  int stop_waiting(Tx& tx, std::int64_t user_id, const std::function<bool(const Action&)>& match,
                   const std::string& why);
  // For a state from a backup: makes all that had not ended `unknown`, and counts them.
  int doubt_unfinished(Tx& tx, std::int64_t user_id, const std::string& why);
  // Ends the wait of those of an account's actions that have been tried in vain.
  void try_again(std::int64_t user_id, std::int64_t account_id);
  void expire_overdue();

  // Told of each change of state, inside its transaction.
  std::function<void(Tx&, const Action&)> on_change = [](Tx&, const Action&) {};

 private:
  friend class Dispatcher;
  // Stores the action, with whatever fields the caller has set, in its new state.
  void change(Tx& tx, Action& action, State to, std::string_view rule);
  Action insert_approved(const User& user, std::int64_t token_id, const Proposal& proposal);
  Action insert(Tx& tx, Action action, const Proposal& proposal, std::string_view request_hash,
                std::string_view rule);
  void hold_anew(Tx& tx, Action& action, std::string_view rule);
  void record(Tx& tx, const Action& action, std::string_view rule);
  void wake_dispatcher_after(Tx& tx, const Action& action);
  Action up_to_date(Action action);

  Core& core_;
  std::map<std::string, Executor*> executors_;
  std::function<void()> work_is_due_ = [] {};
};

}  // namespace postern
