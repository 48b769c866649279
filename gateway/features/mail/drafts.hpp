// Agents' drafts: in the owner's Drafts folder, and in the dashboard to be sent or discarded.
#pragma once

#include <map>
#include <mutex>

#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/draft_filer.hpp"
#include "gateway/features/mail/draft_store.hpp"
#include "gateway/features/mail/proposal.hpp"
#include "web/views/views.hpp"

namespace postern {

class Drafts {
 public:
  Drafts(Core& core, Mailboxes& mailboxes, Outbox& outbox)
      : core_(core), mailboxes_(mailboxes), outbox_(outbox) {}

  DraftFiler& filer() { return filer_; }

  // One change of a user's drafts at a time. Hold it from repeat() or own() until save(), or until
  // its action is stored.
  std::unique_lock<std::mutex> lock(std::int64_t user_id);

  // The id that an earlier, equal call gave.
  std::optional<std::string> repeat(const Caller& caller, const RequestKey& request);
  // An open draft that this token wrote. Any other is `not_found`, or `conflict` if it is closed.
  Draft own(const Caller& caller, std::string_view id);
  // The draft's own fields, with these laid over them.
  json::object rewritten(const Draft& draft, json::object fields);
  // Stores it with its evidence. The filer is to put it in Drafts, unless it has a Danger.
  std::string save(const Caller& caller, const RequestKey& request, const MailProposal& proposal,
                   MailProposal::Rendered mail, const std::optional<Draft>& replaces);

  // For the owner. A draft that they have sent, edited or deleted in their mail program is "gone".
  std::vector<Draft> open(const Actor& actor);
  Draft find(const Actor& actor, std::string_view id);
  Content content(const Draft& draft);
  web::ItemView row(const Draft& draft);
  web::CardView card(const Draft& draft);
  // For these two, the proof's purpose must be the digest on its card, and `seen` its
  // warnings_seen.
  Action send(const Proof& proof, std::string_view id, std::string_view seen);
  // Lets a withheld draft into the Drafts folder.
  void release(const Proof& proof, std::string_view id, std::string_view seen);
  // Stores the owner's edit of the version with that digest. The agent can no longer change it.
  void revise(const Actor& actor, std::string_view id, std::string_view digest,
              const Content& edited);
  void discard(const Actor& actor, std::string_view id);
  // Discards the draft that this withdrawn action was made from, if any, since another copy has
  // taken its place.
  void discard_source(const Actor& actor, const Action& action);

 private:
  Draft require_shown(const Proof& proof, std::string_view id, std::string_view seen);
  void notice_if_gone(Draft& draft);
  void close(Draft& draft, const std::string& state);

  Core& core_;
  Mailboxes& mailboxes_;
  Outbox& outbox_;
  std::mutex mutex_;
  std::map<std::int64_t, std::mutex> user_mutexes_;
  DraftFiler filer_{core_, mailboxes_};
};

}  // namespace postern
