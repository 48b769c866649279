#include "gateway/features/mail/send_kind.hpp"

#include "gateway/core/egress/sender.hpp"
#include "gateway/features/mail/automatic.hpp"
#include "gateway/features/mail/edit.hpp"

namespace postern {
namespace {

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

policy::Decision SendKind::recheck(const Caller& caller, const Content& content) {
  if (const auto& run = caller.authority.confinement; run && run->trial) {
    return {policy::Verdict::deny, "run.trial", "A trial of an automation sends nothing."};
  }
  const auto payload = MailPayload::read(content.payload);
  return policy::decide(
      caller.authority,
      policy::SendRequest{payload.account, false,
                          recipient_facts(mailboxes_, caller, payload.recipients, payload.thread),
                          payload.has_files});
}

Outcome SendKind::run(const ApprovedStep& step) {
  const auto payload = MailPayload::read(step.content().payload);
  const auto user_id = step.action().user_id;
  const auto box = mailboxes_.by_id(user_id, payload.account_id);
  if (step.name() == MailPayload::kSubmit) {
    return egress_.send_mail(step, box->account, envelope_of(payload), step.content().body);
  }
  if (step.name() == MailPayload::kFile) {
    if (!Sender::of(box->account).always_files_copy()) file_in_sent(step, payload, *box->mirror);
  } else if (step.name() == MailPayload::kMarkAnswered) {
    mark_answered(payload, mailboxes_.of(user_id));
  } else if (step.name() == MailPayload::kRemoveDraft) {
    for (const auto& holder : mailboxes_.of(user_id)) {
      if (!holder->mirror->places(payload.draft_mail_id).empty()) {
        holder->mirror->remove_draft(payload.draft_mail_id);
      }
    }
  } else {
    return {Outcome::failed, "This version of Postern does not know that step."};
  }
  return {};
}

void SendKind::draw(const Action& action, const Content& content, web::CardView& card) {
  draw_mail(core_, mailboxes_, {action.user_id, action.root_id, action.id, action.created}, content,
            card);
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

void SendKind::report(const Action& action, const json::object& /*args*/, json::object& result) {
  result["subject"] = action.title;
  result["recipients"] = to_array(action.recipients);
  if (action.version > 1) report_edit(core_, mailboxes_.parser(), action, result);
}

web::KindLabels SendKind::labels_of(const Action& action) const {
  return mail_labels(action.state == State::done &&
                     !MailPayload::read(store::payload_of(*core_.db.read(), action)).submit);
}

}  // namespace postern
