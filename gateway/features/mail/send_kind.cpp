#include "gateway/features/mail/send_kind.hpp"

#include "gateway/base/zones.hpp"
#include "gateway/core/egress/sender.hpp"
#include "gateway/features/mail/automatic.hpp"
#include "gateway/features/mail/draft_store.hpp"
#include "gateway/features/mail/edit.hpp"
#include "gateway/features/mail/edit_form.hpp"
#include "gateway/features/mail/follow_ups.hpp"
#include "gateway/features/registry/tool.hpp"

namespace postern {
namespace {

constexpr std::string_view kRecipientsRule = "mail.send.recipients";
constexpr Seconds kLongestLateness = std::chrono::hours(1);
constexpr std::string_view kSyncing = "It waits until the mailbox has been fetched anew.";

bool lacks_news(const mirror::Account& mailbox) {
  return mailbox.is_filling("INBOX") || mailbox.is_filling("Sent");
}

bool lacks_sent_mail(const Mailboxes::List& boxes) {
  return std::ranges::any_of(boxes,
                             [](const auto& box) { return box->mirror->is_filling("Sent"); });
}

connectors::Envelope envelope_of(const MailPayload& payload) {
  connectors::Envelope envelope{Address::parse(payload.from).value()};
  for (const auto& address : payload.recipients) {
    envelope.to.push_back(Address::parse(address).value());
  }
  return envelope;
}

void file_in_sent(const ApprovedStep& step, const MailPayload& payload, mirror::Account& mailbox) {
  // The server, or an earlier try, may have filed it already.
  if (!mailbox.find_copies(Role::sent, payload.message_id).empty()) return;
  const auto copy =
      mime::own_copy(step.content().body, step.action().dispatched.value(), payload.bcc, "");
  mailbox.append(Role::sent, copy, connectors::kSeen);
}

void mark_answered(const MailPayload& payload, const Mailboxes::List& boxes) {
  for (const auto& box : boxes) {
    for (const auto& place : box->mirror->places(payload.original_id)) {
      box->mirror->set_flags(payload.original_id, place.folder.name, connectors::kAnswered, 0);
    }
  }
}

}  // namespace

policy::Decision SendKind::decide(const Caller& caller, const MailPayload& payload) {
  if (const auto& run = caller.authority.confinement; run && run->trial) {
    return {policy::Verdict::deny, "run.trial", "A trial of an automation sends nothing."};
  }
  if (payload.unsubscribes)
    return policy::decide(caller.authority, policy::UnsubscribeRequest{payload.account});
  return policy::decide(
      caller.authority,
      policy::SendRequest{payload.account, false,
                          recipient_facts(mailboxes_, caller, payload.recipients, payload.thread),
                          payload.has_files});
}

policy::Decision SendKind::recheck(const Caller& caller, const Content& content) {
  auto decision = decide(caller, MailPayload::read(content.payload));
  if (decision.rule == kRecipientsRule && lacks_sent_mail(mailboxes_.of(caller)))
    throw Error(Code::upstream, std::string(kSyncing));
  return decision;
}

// Who is `known`, and whether a thread has moved on, cannot be told from a part of the mailbox.
std::string SendKind::waits_for(const Action& action) {
  const auto boxes = mailboxes_.of(action.user_id);
  if (action.state != State::approved || action.by_owner) return {};
  if ((!action.standing_id.empty() || action.scheduled) &&
      lacks_news(*mailboxes_.by_id(action.user_id, action.account_id)->mirror))
    return std::string(kSyncing);
  if (!lacks_sent_mail(boxes)) return {};
  const auto db = core_.db.read();
  const auto caller = load_caller(*db, action.token_id, action.created);
  const auto asked = MailPayload::read(store::content_at(*db, action, 1).payload);
  return caller && decide(*caller, asked).rule == kRecipientsRule ? std::string(kSyncing) : "";
}

// Nobody has looked at a released reply, so the server is asked whether it is still in place.
std::string SendKind::what_came_since(const Action& action, const MailPayload& payload) {
  auto& mailbox = *mailboxes_.by_id(action.user_id, payload.account_id)->mirror;
  mailbox.refresh(Role::inbox);
  mailbox.refresh(Role::sent);
  if (lacks_news(mailbox)) throw Error(Code::upstream, std::string(kSyncing));
  const auto view = mailboxes_.owner_view(action.user_id);
  const auto original = view.read(payload.original_id);
  if (!original) return "The mail that it answers is gone";
  const auto is_answered = [](const mirror::Place& place) {
    return (place.flags & connectors::kAnswered) != 0;
  };
  if (std::ranges::any_of(mailbox.places(payload.original_id), is_answered))
    return "The mail has been answered meanwhile";
  return newer_than(view, *original).empty() ? "" : "The thread has moved on";
}

std::optional<std::pair<Time, std::string>> SendKind::schedule(sql::Connection& db,
                                                               const Action& action) {
  const auto payload = MailPayload::read(store::payload_of(db, action));
  if (!payload.send_at || *payload.send_at <= core_.now()) return std::nullopt;
  return std::pair(*payload.send_at,
                   join(newer_in_thread(mailboxes_, action.user_id, payload), " "));
}

// Why a mail that was approved for a later time is to be held again, if it is.
std::string SendKind::why_not_now(const Action& action, const MailPayload& payload) {
  if (!action.scheduled) return {};
  if (core_.now() > *action.scheduled + kLongestLateness)
    return "It missed its time by over an hour, so it was not sent, and is held again.";
  if (payload.original_id.empty()) return {};
  auto& mailbox = *mailboxes_.by_id(action.user_id, payload.account_id)->mirror;
  mailbox.refresh(Role::inbox);
  mailbox.refresh(Role::sent);
  return news_for_scheduled(mailboxes_, action, payload);
}

Evidence SendKind::assess(const Action& action, const Content& content) {
  return assess_mail(core_, mailboxes_, Authorship::of(action), content);
}

Outcome SendKind::run(const ApprovedStep& step) {
  const auto payload = MailPayload::read(step.content().payload);
  const auto user_id = step.action().user_id;
  const auto box = mailboxes_.by_id(user_id, payload.account_id);
  if (step.position() == 0 && !step.action().standing_id.empty()) {
    const auto news = what_came_since(step.action(), payload);
    if (!news.empty())
      return {Outcome::hold, cat(news, ", so this reply was not sent, and is held again.")};
  }
  if (auto why = step.position() == 0 ? why_not_now(step.action(), payload) : ""; !why.empty())
    return {Outcome::hold, std::move(why)};
  if (step.name() == MailPayload::kSubmit) {
    return egress_.send_mail(step, box->account, envelope_of(payload), step.content().body);
  }
  if (step.name() == MailPayload::kFile) {
    if (!Sender::of(box->account).always_files_copy()) file_in_sent(step, payload, *box->mirror);
  } else if (step.name() == MailPayload::kMarkAnswered) {
    mark_answered(payload, mailboxes_.of(user_id));
  } else if (step.name() == MailPayload::kRemoveDraft) {
    const auto draft = store::draft_by_id(*core_.db.read(), payload.draft_mail_id);
    const auto copy = draft ? draft->mail_id : payload.draft_mail_id;
    for (const auto& holder : mailboxes_.of(user_id)) {
      const bool has_it =
          draft ? holder->account.id == draft->account_id : !holder->mirror->places(copy).empty();
      if (has_it && !copy.empty()) holder->mirror->remove_draft(copy);
    }
  } else {
    return {Outcome::failed, "This version of Postern does not know that step."};
  }
  return {};
}

void SendKind::draw(const Action& action, const Content& content, web::CardView& card) {
  draw_mail(core_, mailboxes_, Authorship::of(action), content, card);
  if (action.state == State::withdrawn && action.problem == kMovedToDrafts) {
    card.standing = "You moved this to your Drafts folder. Postern sent nothing.";
    card.problem.clear();
  }
  if (action.version > 1) card.edit = describe_edit(core_, mailboxes_.parser(), action);
  if (!content.body.starts_with(kAutomaticMark)) return;
  card.warnings.push_back(
      {Severity::note, cat("It is marked as an automatic reply (Auto-Submitted: auto-replied).",
                           action.standing_id.empty() ? ""
                                                      : cat(" Your standing approval ",
                                                            action.standing_id, " released it."))});
}

void SendKind::describe(const web::CardContent& content, json::object& result) const {
  const auto& card = content.get<web::MailCard>();
  result["account"] = card.account;
  result["from"] = people_json({card.from}).front();
  result["to"] = people_json(card.to);
  result["cc"] = people_json(card.cc);
  result["bcc"] = people_json(card.bcc);
  result["subject"] = card.subject;
  result["text"] = card.text;
  if (card.send_at) result["send_at"] = rfc3339(from_unix(*card.send_at));
  if (card.formatted) result["formatted"] = true;
  if (!card.remote.empty()) result["remote_addresses"] = to_array(card.remote);
  if (!card.hidden_text.empty()) result["hidden_text"] = card.hidden_text;
  auto& files = result["attachments"].emplace_array();
  for (const auto& file : card.files) {
    files.emplace_back(json::object{
        {"filename", file.filename}, {"content_type", file.content_type}, {"size", file.size}});
  }
  if (!card.original) return;
  result[card.forwards ? "forwards" : "answers"] =
      json::object{{"from", people_json(card.original->from)},
                   {"subject", card.original->subject},
                   {"date", rfc3339(from_unix(card.original->date))}};
}

void SendKind::report(const Action& action, Call& call, json::object& result) {
  const auto payload = MailPayload::read(store::payload_of(*core_.db.read(), action));
  if (payload.unsubscribes) return;
  if (payload.send_at)
    result["send_at"] = WallClock(call.caller.user.time_zone).rfc3339(*payload.send_at);
  result["subject"] = action.title;
  result["recipients"] = to_array(action.recipients);
  if (action.version > 1) report_edit(core_, mailboxes_.parser(), action, result);
}

void SendKind::update_row(const Action& action, web::ItemView& row) const {
  if (action.state == State::done)
    row.labels =
        mail_labels(!MailPayload::read(store::payload_of(*core_.db.read(), action)).submit);
  row.amiss = action.state == State::done && action.problem.find(kBounced) != npos;
  if (action.state == State::approved && action.scheduled && !row.troubled)
    row.scheduled = to_unix(*action.scheduled);
  add_news(core_, mailboxes_, action.user_id, row);
}

Content SendKind::edited(const Action& action, const Content& content, const TypedFields& form) {
  return edited_mail(core_, mailboxes_.parser(), action.user_id, content, read_editor(form));
}

}  // namespace postern
