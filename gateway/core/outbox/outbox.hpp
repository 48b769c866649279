// The state machine of every action. Each change is one conditional UPDATE, in the same
// transaction as its audit entry.
//
//   held ──▶ approved ──▶ sending ──▶ done, failed, or unknown ──▶ settled by the owner
//     │  ◀──────┤  ◀─────────┘ nothing can have left
//     └─────────┴──▶ rejected, withdrawn or expired
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "gateway/core/core.hpp"
#include "gateway/core/outbox/executor.hpp"
#include "gateway/core/outbox/request_key.hpp"

namespace postern {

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
};

class Outbox {
 public:
  explicit Outbox(Core& core) : core_(core) {}

  void add_kind(const std::string& name, Kind& kind) { kinds_[name] = &kind; }
  Kind& kind(const std::string& name) const { return *kinds_.at(name); }

  // The action that an earlier, equal call made.
  std::optional<Action> repeat(const Caller& caller, const RequestKey& request);
  // Stores the action as policy decided: held, or approved by the grant alone. A denial throws.
  Action propose(const Caller& caller, const RequestKey& request, const policy::Decision& decision,
                 const Proposal& proposal);
  Action withdraw(const Caller& caller, std::string_view id);

  // These throw `not_found` for what is not that token's, or that user's.
  Action find(const Caller& caller, std::string_view id);
  Action find(const User& user, std::string_view id);

  // The owner's acts. The caller has checked that it is the owner who asks.
  Action approve(const User& user, std::string_view id, std::string_view digest,
                 std::string_view choice, Seconds delay = Seconds(0));
  // Makes an approved action held again, if its delay is not over.
  Action take_back(const User& user, std::string_view id);
  // Stores the owner's edit of the version with that digest as a new version, which is held.
  Action revise(const User& user, std::string_view id, std::string_view digest,
                const Content& content);
  Action reject(const User& user, std::string_view id, std::string_view note);
  Action settle(const User& user, std::string_view id, bool happened);
  // An action of the owner's own making, on the work of that token, approved as it is stored.
  Action order(const User& user, std::int64_t token_id, const Proposal& proposal);

  // Approves a held action by a standing approval, which the caller has checked against this very
  // version. The rule goes on record.
  void approve_by_rule(Tx& tx, Action& action, std::string_view rule, Seconds delay);

  // Withdraws those of the user's waiting actions that match, and counts them.
  int stop_waiting(Tx& tx, std::int64_t user_id, const std::function<bool(const Action&)>& match,
                   const std::string& why);
  // For a state from a backup: makes all that had not ended `unknown`, and counts them.
  int doubt_unfinished(Tx& tx, std::int64_t user_id, const std::string& why);
  // Ends the wait of those of an account's actions that have been tried in vain.
  void try_again(std::int64_t user_id, std::int64_t account_id);
  void expire_overdue();

 private:
  friend class Dispatcher;
  // Stores the action, with whatever fields the caller has set, in its new state.
  void change(Tx& tx, Action& action, State to, std::string_view rule);
  void release(Tx& tx, Action& action, std::string_view rule, Seconds delay);
  Action insert(Tx& tx, Action action, const Proposal& proposal, std::string_view request_hash,
                std::string_view rule);
  void record(Tx& tx, const Action& action, std::string_view rule);
  void wake_dispatcher_after(Tx& tx, const Action& action);
  Action up_to_date(Action action);

  Core& core_;
  std::map<std::string, Kind*> kinds_;
  std::function<void()> work_is_due_ = [] {};
};

}  // namespace postern
