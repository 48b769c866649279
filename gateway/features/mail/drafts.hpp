// Agents' drafts: in the owner's Drafts folder, and in the dashboard to be sent or discarded.
#pragma once

#include <map>
#include <mutex>

#include "gateway/core/outbox/outbox.hpp"
#include "gateway/features/mail/draft_store.hpp"
#include "gateway/features/mail/proposal.hpp"
#include "web/views/views.hpp"

namespace postern {

class Drafts {
 public:
  Drafts(Core& core, Mailboxes& mailboxes, Outbox& outbox)
      : core_(core), mailboxes_(mailboxes), outbox_(outbox) {}

  // One change of a user's drafts at a time, since each is partly made at the mail server. Hold it
  // from repeat() or own() until save(), or until its action is stored.
  std::unique_lock<std::mutex> lock(std::int64_t user_id);

  // The id that an earlier, equal call gave.
  std::optional<std::string> repeat(const Caller& caller, const RequestKey& request);
  // An open draft that this token wrote. Any other is `not_found`, or `conflict` if it is closed.
  Draft own(const Caller& caller, std::string_view id);
  // The draft's own fields, with these laid over them.
  json::object rewritten(const Draft& draft, const json::object& fields);
  std::string save(const Caller& caller, const RequestKey& request, const MailProposal& proposal,
                   MailProposal::Rendered mail, const std::optional<Draft>& replaces);

  // For the owner. A draft that they have sent, edited or deleted in their mail program is "gone".
  std::vector<Draft> open(const Actor& actor);
  Draft find(const Actor& actor, std::string_view id);
  Content content(const Draft& draft);
  web::CardView card(const Draft& draft);
  // The proof's purpose must be the digest on its card.
  Action send(const Proof& proof, std::string_view id);
  void discard(const Actor& actor, std::string_view id);
  // Discards the draft that this rejected action was made from, if any, since another copy has
  // taken its place.
  void discard_source(const Actor& actor, const Action& action);

 private:
  void notice_if_gone(Draft& draft);
  void close(Draft& draft, const std::string& state);

  Core& core_;
  Mailboxes& mailboxes_;
  Outbox& outbox_;
  std::mutex mutex_;
  std::map<std::int64_t, std::mutex> user_mutexes_;
};

web::ItemView item_of(const Draft& draft);

}  // namespace postern
