#include "gateway/features/mail/send_kind.hpp"

#include <array>

#include "connectors/graph/mail.hpp"
#include "gateway/features/automation/standing.hpp"
#include "gateway/features/mail/card.hpp"
#include "gateway/features/mail/proposal.hpp"

namespace postern {
namespace {

connectors::Envelope envelope_of(const Letter& letter) {
  connectors::Envelope envelope{Address::parse(letter.from).value()};
  for (const auto& address : letter.recipients) {
    envelope.to.push_back(Address::parse(address).value());
  }
  return envelope;
}

void file_in_sent(const ApprovedStep& step, const Letter& letter, mirror::Account& mailbox) {
  // The server, or an earlier try, may have filed it already.
  if (!mailbox.find_copies(Role::sent, letter.message_id).empty()) return;
  const auto copy =
      mime::own_copy(step.content().body, step.action().dispatched.value(), letter.bcc, "");
  mailbox.append(Role::sent, copy, connectors::kSeen);
}

void mark_answered(const Letter& letter, const Mailboxes::List& boxes) {
  for (const auto& box : boxes) {
    for (const auto& place : box->mirror->places(letter.original_id)) {
      box->mirror->set_flags(letter.original_id, place.folder.name, connectors::kAnswered, 0);
    }
  }
}

}  // namespace

policy::Decision SendKind::recheck(const Caller& caller, const Content& content) {
  if (const auto& run = caller.authority.confinement; run && run->trial) {
    return {policy::Verdict::deny, "run.trial", "A trial of an automation sends nothing."};
  }
  const auto letter = Letter::read(content.payload);
  return policy::decide(
      caller.authority,
      policy::SendRequest{letter.account, false,
                          recipient_facts(mailboxes_, caller, letter.recipients, letter.thread),
                          letter.has_files});
}

Outcome SendKind::submit(const ApprovedStep& step, const Account& account,
                         const connectors::Envelope& envelope, std::string_view bytes) {
  if (!account.can_send()) return {Outcome::failed, "The account no longer has an SMTP server."};
  const auto message = mime::stamp(bytes, step.action().dispatched.value());
  const auto commit = [&] { step.commit(); };
  auto result =
      account.graph.empty()
          ? connectors::submit_smtp(
                mailboxes_.credentials().login(account, connectors::Protocol::smtp), envelope,
                message, commit)
          : connectors::submit_graph(Credentials::graph_login(account), envelope, message, commit);
  // In the order of Delivery.
  constexpr std::array kStatus{Outcome::done, Outcome::retry, Outcome::failed, Outcome::unknown};
  const auto status = kStatus.at(static_cast<std::size_t>(result.delivery));
  return {status, status == Outcome::done ? "" : std::move(result.detail)};
}

Outcome SendKind::run(const ApprovedStep& step) {
  const auto letter = Letter::read(step.content().payload);
  const auto user_id = step.action().user_id;
  const auto standing = automation::standing_behind(step.action());
  if (standing && step.position() == 0 &&
      !store::standing_holds(*core_.db.read(), *standing, core_.now())) {
    return {Outcome::failed,
            "Its standing approval was over before it could leave, so nothing was sent."};
  }
  const auto box = mailboxes_.by_id(user_id, letter.account_id);
  if (step.name() == Letter::kSubmit) {
    return submit(step, box->account, envelope_of(letter), step.content().body);
  }
  if (step.name() == Letter::kFile) {
    // Graph always files its own copy, and would take ours only as a draft.
    if (box->account.graph.empty()) file_in_sent(step, letter, *box->mirror);
  } else if (step.name() == Letter::kMarkAnswered) {
    mark_answered(letter, mailboxes_.of(user_id));
  } else if (step.name() == Letter::kRemoveDraft) {
    for (const auto& holder : mailboxes_.of(user_id)) {
      if (!holder->mirror->places(letter.draft_mail_id).empty()) {
        holder->mirror->remove_draft(letter.draft_mail_id);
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
  if (!content.body.starts_with(automation::kAutomaticMark)) return;
  const auto standing = automation::standing_behind(action);
  card.warnings.push_back(
      {web::Warning::Level::note,
       cat("It is marked as an automatic reply (Auto-Submitted: auto-replied).",
           standing ? cat(" Your standing approval ", *standing, " released it.") : "")});
}

}  // namespace postern
