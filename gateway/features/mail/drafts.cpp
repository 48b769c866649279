#include "gateway/features/mail/drafts.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/base/log.hpp"
#include "gateway/core/identity/usage.hpp"
#include "gateway/features/mail/send_kind.hpp"
#include "gateway/features/registry/history.hpp"
#include "gateway/features/registry/lines.hpp"

namespace postern {
namespace {

Error no_such_draft() { return {Code::not_found, "There is no draft of yours with that id."}; }

web::ItemView item_of(const Draft& draft) {
  return {.id = draft.id,
          .draft = true,
          .kind = MailPayload::kKind,
          .state = draft.state,
          .agent = draft.agent,
          .title = draft.title,
          .recipients = draft.recipients,
          .created = to_unix(draft.created),
          .updated = to_unix(draft.updated),
          .labels = mail_labels(false),
          .troubled = draft.state == "draft" && !draft.problem.empty(),
          .problem = draft.problem};
}

const char* filing_for(const Evidence& evidence) {
  return evidence.has_danger() || evidence.provisional ? Draft::kWithheld : Draft::kWaiting;
}

Error rewritten_since() {
  return {Code::conflict,
          "This draft has been rewritten since you opened it, so nothing was done. Read it again."};
}

void require_open(const Draft& draft) {
  if (draft.state == "draft") return;
  const auto why = draft.state == "gone"   ? "was sent, edited or deleted in a mail program"
                   : draft.state == "sent" ? "has been sent, or is waiting to be"
                                           : "was discarded";
  throw Error(Code::conflict, cat("This draft ", why, ", so nothing was done."));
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
  if (store::draft_arguments(*core_.db.read(), id).empty())
    throw Error(Code::conflict,
                "The owner has edited this draft, so it is theirs now. Nothing was done.");
  return std::move(*draft);
}

json::object Drafts::rewritten(const Draft& draft, json::object fields) {
  auto merged = stored_object(store::draft_arguments(*core_.db.read(), draft.id));
  if (!fields.contains("attachments") && !array_at(merged, "attachments").empty()) {
    auto& parser = mailboxes_.parser();
    const auto mail = store::draft_text(*core_.db.read(), draft.id).body;
    const auto files = parser.parse({mail, mime::Reading::verbatim}).attachments;
    for (auto& item : merged.at("attachments").as_array()) {
      auto& file = item.as_object();
      if (const auto number = integer_at(file, MailProposal::kFileNumber))
        file["base64"] = base64(parser.attachment(mail, files.at(*number).id, false).value().bytes);
    }
  }
  for (auto& field : fields) merged[field.key()] = std::move(field.value());
  return merged;
}

std::string Drafts::save(const Caller& caller, const RequestKey& request,
                         const MailProposal& proposal, MailProposal::Rendered mail,
                         const std::optional<Draft>& replaces) {
  const auto now = core_.now();
  const auto quota = proposal.quota();
  quota.require(*core_.db.read(), caller, now);
  auto& payload = mail.payload;
  Draft draft{.id = replaces ? replaces->id : crypto::random_id("d"),
              .user_id = caller.user.id,
              .token_id = caller.token().id,
              .account_id = payload.account_id,
              .reason = text_at(proposal.fields(), "reason"),
              .created = replaces ? replaces->created : now,
              .updated = now,
              .title = mail.subject,
              .recipients = payload.recipients};
  payload.draft_mail_id = draft.id;
  auto content = payload.content(mail.subject, std::move(mail.bytes));
  const auto digest = digest_of(MailPayload::kKind, content);
  const auto found = assess_mail(core_, mailboxes_, {draft.user_id, draft.token_id}, content);
  const DraftText text{content.payload, std::move(content.body)};
  core_.db.write([&](Tx& tx) {
    require_still_valid(tx.db, caller, now);
    quota.spend(tx, caller, now);
    if (const auto old = store::draft_by_id(tx.db, draft.id))
      store::add_stale_copy(tx.db, old->account_id, old->mail_id);
    const auto evidence = store::add_evidence(tx.db, draft.id, digest, found);
    draft.filing = caller.authority.wide ? Draft::kWithheld : filing_for(evidence);
    store::save_draft(tx.db, draft, text, mail.arguments, request.hash);
    tx.db.run("DELETE FROM rejections WHERE id = ?", draft.id);  // That was of the old text.
    store::add_agent_mail(tx.db, draft.user_id, payload.message_id);
    request.remember(tx, draft.token_id, draft.id);
    core_.audit.append(tx, {caller.user.name,
                            caller.token().name,
                            "draft.saved",
                            draft.filing == Draft::kWithheld ? "hold" : "allow",
                            proposal.decision().rule,
                            {draft.id},
                            draft.recipients});
    core_.notify_after(tx, draft.user_id);
  });
  return draft.id;
}

void Drafts::close(Draft& draft, const std::string& state) {
  core_.db.write([&](Tx& tx) {
    // It may have been rewritten or sent since it was read.
    const auto current = store::draft_by_id(tx.db, draft.id);
    if (!current || current->number != draft.number || current->state != "draft") return;
    if (state != "gone") store::add_stale_copy(tx.db, current->account_id, current->mail_id);
    store::close_draft(tx.db, draft.id, state, core_.now());
    const auto user = store::user_by_id(tx.db, draft.user_id).value();
    core_.audit.append(tx,
                       {user.name, draft.agent, "draft." + state, "allow", "owner", {draft.id}});
    core_.notify_after(tx, draft.user_id);
    draft.state = state;
  });
}

void Drafts::notice_if_gone(Draft& draft) {
  if (draft.state != "draft" || !draft.filing.empty()) return;
  const auto box = mailboxes_.by_id(draft.user_id, draft.account_id);
  // A refetch may begin or end between any two of these looks.
  const auto is_there = [&] {
    return std::ranges::any_of(box->mirror->places(draft.mail_id),
                               [](const auto& place) { return place.folder.role == Role::drafts; });
  };
  if (!is_there() && !box->mirror->is_filling("Drafts") && !is_there()) close(draft, "gone");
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

web::ItemView Drafts::row(const Draft& draft) {
  auto item = item_of(draft);
  auto line = stored_line(*core_.db.read(), draft.id);
  item.line = line ? std::move(*line) : card(draft).item.line;
  add_news(core_, mailboxes_, draft.user_id, item);
  return item;
}

web::CardView Drafts::card(const Draft& draft) {
  const auto whole = content(draft);
  const Authorship by{draft.user_id, draft.token_id, draft.action_id};
  web::CardView view{.item = item_of(draft),
                     .digest = digest_of(MailPayload::kKind, whole),
                     .reason = draft.reason};
  if (draft.state == "draft") {
    const auto stored = store::evidence_of(*core_.db.read(), draft.id);
    if (stored && stored->digest == view.digest && !stored->evidence.provisional) {
      show_evidence(stored->evidence, view);
    } else {
      const auto found = assess_mail(core_, mailboxes_, by, whole);
      show_evidence(core_.db.write([&](Tx& tx) {
        return store::add_evidence(tx.db, draft.id, view.digest, found);
      }),
                    view);
    }
    view.withheld = draft.filing == Draft::kWithheld;
    if (!draft.problem.empty())
      view.problem = cat("It is not in your Drafts folder yet. ", draft.problem);
  }
  if (draft.state == "sent" &&
      !store::action_by_id(*core_.db.read(), draft.action_id).value().by_owner) {
    view.standing = "The agent has asked to send this draft, so it has a card of its own now.";
  }
  draw_mail(core_, mailboxes_, by, whole, view);
  sort_warnings(view);
  if (draft.state == "draft") save_line(core_, view);
  add_news(core_, mailboxes_, draft.user_id, view.item);
  if (draft.state == "sent") view.item.newer_id = draft.action_id;
  return view;
}

Draft Drafts::require_shown(const Proof& proof, std::string_view id, std::string_view seen) {
  auto draft = find(Actor::remote_user(proof.user), id);
  require_open(draft);
  const auto view = card(draft);
  if (view.digest.empty() || proof.purpose != view.digest) throw rewritten_since();
  require_seen(view, seen);
  return draft;
}

Action Drafts::send(const Proof& proof, std::string_view id, std::string_view seen) {
  const auto alone = lock(proof.user.id);
  auto draft = require_shown(proof, id, seen);
  const auto link = [&](Tx& tx, const Action& action) {
    store::link_draft(tx.db, draft.id, action.id);
    store::add_evidence(tx.db, action.id, action.digest,
                        store::evidence_of(tx.db, draft.id).value().evidence);
  };
  const Proposal proposal{MailPayload::kKind, draft.account_id, content(draft), draft.reason, link,
                          core_.settings.undo};
  if (draft.filing.empty()) {
    // The mirror may not have seen yet that the owner sent it from their mail program.
    auto& mailbox = *mailboxes_.by_id(draft.user_id, draft.account_id)->mirror;
    if (!contains(mailbox.find_copies(Role::drafts,
                                      MailPayload::read(proposal.content.payload).message_id),
                  draft.mail_id)) {
      if (mailbox.is_filling("Drafts")) {
        throw Error(
            Code::upstream,
            "Your Drafts folder is being fetched anew, so nothing was sent. Try again shortly.");
      }
      close(draft, "gone");
    }
  }
  require_open(draft);
  return outbox_.order(proof, draft.token_id, proposal);
}

void Drafts::release(const Proof& proof, std::string_view id, std::string_view seen) {
  auto draft = require_shown(proof, id, seen);
  if (draft.filing != Draft::kWithheld) return;
  draft.filing = Draft::kWaiting;
  core_.db.write([&](Tx& tx) {
    if (!store::update_filing(tx.db, draft)) return;
    core_.audit.append(
        tx, {proof.user.name, draft.agent, "draft.released", "allow", "owner", {draft.id}});
  });
  filer_.catch_up(draft.user_id, draft.account_id);
}

void Drafts::revise(const Actor& actor, std::string_view id, std::string_view digest,
                    const Content& edited) {
  auto alone = lock(actor.user().id);
  auto draft = find(actor, id);
  require_open(draft);
  const auto new_digest = digest_of(MailPayload::kKind, edited);
  if (digest != digest_of(MailPayload::kKind, content(draft))) throw rewritten_since();
  if (digest == new_digest) return;
  auto payload = MailPayload::read(edited.payload);
  payload.draft_mail_id = draft.id;
  const auto version = payload.content(edited.title, edited.body);
  const auto found = assess_mail(core_, mailboxes_, {draft.user_id, draft.token_id}, version);
  core_.db.write([&](Tx& tx) {
    store::add_stale_copy(tx.db, draft.account_id, store::draft_by_id(tx.db, id).value().mail_id);
    const auto evidence =
        store::add_evidence(tx.db, id, digest_of(MailPayload::kKind, version), found);
    draft.filing = filing_for(evidence);
    draft.mail_id.clear();
    draft.updated = core_.now();
    draft.title = version.title;
    draft.recipients = version.recipients;
    store::save_draft(tx.db, draft, {version.payload, version.body}, "", "owner");
    core_.audit.append(tx, {actor.user().name,
                            draft.agent,
                            "draft.saved",
                            "allow",
                            "edit",
                            {draft.id},
                            draft.recipients});
    core_.notify_after(tx, draft.user_id);
  });
  alone.unlock();
  filer_.catch_up(draft.user_id, draft.account_id);
}

void Drafts::discard(const Actor& actor, std::string_view id) {
  const auto alone = lock(actor.user().id);
  auto draft = find(actor, id);
  require_open(draft);
  close(draft, "discarded");
  filer_.catch_up(draft.user_id, draft.account_id);
}

void Drafts::discard_source(const Actor& actor, const Action& action) {
  const auto alone = lock(actor.user().id);
  for (auto& draft : open(actor)) {
    if (draft.action_id != action.id) continue;
    close(draft, "discarded");
    filer_.catch_up(draft.user_id, draft.account_id);
  }
}

}  // namespace postern
