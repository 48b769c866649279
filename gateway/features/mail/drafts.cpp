#include "gateway/features/mail/drafts.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/log.hpp"
#include "gateway/core/identity/usage.hpp"
#include "gateway/features/mail/send_kind.hpp"

namespace postern {
namespace {

Error no_such_draft() { return {Code::not_found, "There is no draft of yours with that id."}; }

void require_open(const Draft& draft) {
  if (draft.state == "draft") return;
  const auto why = draft.state == "gone"   ? "was sent, edited or deleted in a mail program"
                   : draft.state == "sent" ? "has been sent, or is waiting to be"
                                           : "was discarded";
  throw Error(Code::conflict, cat("This draft ", why, ", so nothing was done."));
}

// The change stands whether or not the copy that it makes needless can be removed.
void remove_quietly(mirror::Account& mailbox, const std::string& mail_id) {
  try {
    mailbox.remove_draft(mail_id);
  } catch (const Error& error) {
    log(Level::warning, "draft.left_behind",
        {{"account", mailbox.name()}, {"problem", error.what()}});
  }
}

}  // namespace

std::unique_lock<std::mutex> Drafts::lock(std::int64_t user_id) {
  std::unique_lock all(mutex_);
  auto& mutex = user_mutexes_[user_id];
  all.unlock();
  return std::unique_lock(mutex);
}

std::optional<std::string> Drafts::repeat(const Caller& caller, const RequestKey& request) {
  if (!request.key.empty()) return request.earlier_result(*core_.db.read(), caller.token().id);
  auto draft = store::open_draft_by_request(*core_.db.read(), caller.token().id, request.hash);
  if (draft) notice_if_gone(*draft);
  return draft && draft->state == "draft" ? std::optional(draft->id) : std::nullopt;
}

Draft Drafts::own(const Caller& caller, std::string_view id) {
  auto draft = store::draft_by_id(*core_.db.read(), id);
  if (!draft || draft->token_id != caller.token().id) throw no_such_draft();
  notice_if_gone(*draft);
  require_open(*draft);
  return std::move(*draft);
}

json::object Drafts::rewritten(const Draft& draft, const json::object& fields) {
  auto merged = stored_object(store::draft_text(*core_.db.read(), draft.id).arguments);
  for (const auto& field : fields) merged[field.key()] = field.value();
  return merged;
}

std::string Drafts::save(const Caller& caller, const RequestKey& request,
                         const MailProposal& proposal, MailProposal::Rendered mail,
                         const std::optional<Draft>& replaces) {
  const auto now = core_.now();
  const auto quota = proposal.quota();
  quota.require(*core_.db.read(), caller, now);
  auto& payload = mail.payload;
  auto& mailbox = *proposal.mailbox().mirror;
  payload.draft_mail_id = mailbox.append(
      Role::drafts, mime::own_copy(mail.bytes, now, payload.bcc, caller.token().name),
      connectors::kDraft | connectors::kSeen);

  const Draft draft{.id = replaces ? replaces->id : crypto::random_id("d"),
                    .user_id = caller.user.id,
                    .token_id = caller.token().id,
                    .account_id = payload.account_id,
                    .mail_id = payload.draft_mail_id,
                    .reason = text_at(proposal.fields(), "reason"),
                    .created = replaces ? replaces->created : now,
                    .updated = now,
                    .title = mail.subject,
                    .recipients = payload.recipients};
  auto content = payload.content(mail.subject, std::move(mail.bytes));
  const DraftText text{content.payload, to_text(proposal.fields()), std::move(content.body)};
  try {
    core_.db.write([&](Tx& tx) {
      require_still_valid(tx.db, caller, now);
      quota.spend(tx, caller, now);
      store::save_draft(tx.db, draft, text, request.hash);
      store::add_agent_mail(tx.db, draft.user_id, payload.message_id);
      request.remember(tx, draft.token_id, draft.id);
      core_.audit.append(tx, {caller.user.name,
                              caller.token().name,
                              "draft.saved",
                              "allow",
                              proposal.decision().rule,
                              {draft.id},
                              draft.recipients});
      core_.notify_after(tx, draft.user_id);
    });
  } catch (...) {
    remove_quietly(mailbox, draft.mail_id);
    throw;
  }
  if (replaces) {
    remove_quietly(*mailboxes_.by_id(draft.user_id, replaces->account_id)->mirror,
                   replaces->mail_id);
  }
  return draft.id;
}

void Drafts::close(Draft& draft, const std::string& state) {
  core_.db.write([&](Tx& tx) {
    // It may have been rewritten or sent since it was read.
    const auto current = store::draft_by_id(tx.db, draft.id);
    if (!current || current->mail_id != draft.mail_id || current->state != "draft") return;
    store::close_draft(tx.db, draft.id, state, core_.now());
    const auto user = store::user_by_id(tx.db, draft.user_id).value();
    core_.audit.append(tx,
                       {user.name, draft.agent, "draft." + state, "allow", "owner", {draft.id}});
    core_.notify_after(tx, draft.user_id);
    draft.state = state;
  });
}

void Drafts::notice_if_gone(Draft& draft) {
  if (draft.state != "draft") return;
  const auto box = mailboxes_.by_id(draft.user_id, draft.account_id);
  if (!box->mirror->status().complete) return;
  const auto places = box->mirror->places(draft.mail_id);
  if (std::ranges::none_of(places,
                           [](const auto& place) { return place.folder.role == Role::drafts; })) {
    close(draft, "gone");
  }
}

std::vector<Draft> Drafts::open(const Actor& actor) {
  auto drafts = store::open_drafts(*core_.db.read(), actor.user().id);
  for (auto& draft : drafts) notice_if_gone(draft);
  std::erase_if(drafts, [](const Draft& draft) { return draft.state != "draft"; });
  return drafts;
}

Draft Drafts::find(const Actor& actor, std::string_view id) {
  auto draft = store::draft_by_id(*core_.db.read(), id);
  if (!draft || draft->user_id != actor.user().id) throw no_such_draft();
  notice_if_gone(*draft);
  return std::move(*draft);
}

Content Drafts::content(const Draft& draft) {
  auto text = store::draft_text(*core_.db.read(), draft.id);
  return MailPayload::read(text.payload).content(draft.title, std::move(text.body));
}

web::ItemView item_of(const Draft& draft) {
  return {draft.id,
          true,
          MailPayload::kKind,
          draft.state,
          draft.agent,
          draft.title,
          draft.recipients,
          to_unix(draft.created),
          to_unix(draft.updated),
          mail_labels(false)};
}

web::CardView Drafts::card(const Draft& draft) {
  const auto whole = content(draft);
  const auto author = load_caller(*core_.db.read(), draft.token_id, draft.updated).value();
  web::CardView view{.item = item_of(draft),
                     .digest = digest_of(MailPayload::kKind, whole),
                     .reason = draft.reason};
  draw_mail(core_, mailboxes_, {draft.user_id, author.family_id(), draft.action_id, draft.updated},
            whole, view);
  return view;
}

Action Drafts::send(const Proof& proof, std::string_view id) {
  const auto actor = Actor::remote_user(proof.user);
  const auto alone = lock(actor.user().id);
  auto draft = find(actor, id);
  require_open(draft);
  const Proposal proposal{
      MailPayload::kKind,
      draft.account_id,
      content(draft),
      draft.reason,
      [&](Tx& tx, const Action& action) { store::link_draft(tx.db, draft.id, action.id); },
      core_.settings.undo};
  if (proof.purpose != digest_of(proposal.kind, proposal.content)) {
    throw Error(Code::conflict,
                "The agent has rewritten this draft since you opened it, so nothing was sent. Read "
                "it again.");
  }
  // The mirror may not have seen yet that the owner sent it from their mail program.
  const auto copies = mailboxes_.by_id(actor.user().id, draft.account_id)
                          ->mirror->find_copies(
                              Role::drafts, MailPayload::read(proposal.content.payload).message_id);
  if (!contains(copies, draft.mail_id)) close(draft, "gone");
  require_open(draft);
  return outbox_.order(proof, draft.token_id, proposal);
}

void Drafts::discard(const Actor& actor, std::string_view id) {
  const auto alone = lock(actor.user().id);
  auto draft = find(actor, id);
  require_open(draft);
  mailboxes_.by_id(actor.user().id, draft.account_id)->mirror->remove_draft(draft.mail_id);
  close(draft, "discarded");
}

void Drafts::discard_source(const Actor& actor, const Action& action) {
  const auto alone = lock(actor.user().id);
  const auto payload = MailPayload::read(store::content_of(*core_.db.read(), action).payload);
  for (auto& draft : open(actor)) {
    if (draft.mail_id != payload.draft_mail_id) continue;
    remove_quietly(*mailboxes_.by_id(actor.user().id, draft.account_id)->mirror, draft.mail_id);
    close(draft, "discarded");
  }
}

}  // namespace postern
