// The tools that write mail or change the mailbox.
#include "connectors/graph/mail.hpp"
#include "gateway/features/automation/run.hpp"
#include "gateway/features/automation/standing.hpp"
#include "gateway/features/registry/declarations.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::tools {
namespace {

using policy::Ability;

constexpr Seconds kOrganizeWait{20};

struct Prepared {
  std::optional<Draft> draft;  // The one that `draft_id` names.
  MailProposal proposal;
};

Prepared prepare(Call& call) {
  auto& gateway = call.gateway;
  auto fields = call.args;
  fields.erase("draft_id");
  fields.erase("idempotency_key");
  std::optional<Draft> draft;
  if (const auto id = text_at(call.args, "draft_id"); !id.empty()) {
    draft = gateway.drafts.own(call.caller, id);
    fields = gateway.drafts.rewritten(*draft, fields);
  }
  return {
      std::move(draft),
      {gateway, gateway.mailboxes, call.caller, std::move(fields), call.tool.name == "mail_draft"}};
}

MailProposal::Rendered render(Call& call, const MailProposal& proposal) {
  call.record.addresses = proposal.recipients();
  call.enforce(proposal.decision());
  auto mail = proposal.render();
  if (!proposal.mailbox().account.graph.empty()) {
    if (const auto error = connectors::graph_size_refusal(mail.bytes.size())) throw Error(*error);
  }
  // What it quotes or attaches, it can give away as if it had read it.
  if (!mail.letter.original_id.empty()) {
    call.record.ids.push_back(mail.letter.original_id);
    call.shown.push_back({mail.letter.original_id, std::string(Shown::kText)});
  }
  return mail;
}

json::object with_details(json::object result, const MailProposal::Rendered& mail) {
  result["subject"] = mail.subject;
  result["recipients"] = to_array(mail.letter.recipients);
  if (!mail.notes.empty()) result["notes"] = to_array(mail.notes);
  return result;
}

policy::Decision judge_mail(Call& call) {
  const auto proposal = prepare(call).proposal;
  if (proposal.decision().verdict == policy::Verdict::deny) return proposal.decision();
  try {
    proposal.quota().require(*call.gateway.db.read(), call.caller, call.gateway.now());
  } catch (const Error& spent) {
    return {policy::Verdict::deny, std::string(proposal.quota().name), spent.what()};
  }
  return proposal.decision();
}

json::object draft(Call& call) {
  auto& drafts = call.gateway.drafts;
  const auto request = call.request_key();
  const auto alone = drafts.lock(call.caller.user.id);
  json::object result;
  auto id = drafts.repeat(call.caller, request);
  if (!id) {
    const auto prepared = prepare(call);
    auto mail = render(call, prepared.proposal);
    result = with_details({}, mail);
    id = drafts.save(call.caller, request, prepared.proposal, std::move(mail), prepared.draft);
  }
  call.record.ids.push_back(*id);
  result["draft_id"] = *id;
  result["message"] = "It is in the owner's Drafts folder. It has not been sent.";
  return result;
}

json::object send(Call& call) {
  auto& gateway = call.gateway;
  const auto request = call.request_key();
  std::unique_lock<std::mutex> alone;
  if (call.args.contains("draft_id")) alone = gateway.drafts.lock(call.caller.user.id);
  if (const auto earlier = gateway.outbox.repeat(call.caller, request))
    return action_json(call, *earlier);

  const auto prepared = prepare(call);
  const auto& proposal = prepared.proposal;
  auto mail = render(call, proposal);
  if (prepared.draft) mail.letter.draft_mail_id = prepared.draft->mail_id;
  if (automation::may_be_released(gateway, call.caller, mail.letter.recipients)) {
    mail.bytes.insert(0, automation::kAutomaticMark);
  }
  const auto quota = proposal.quota();
  const auto action = gateway.outbox.propose(
      call.caller, request, proposal.decision(),
      {Letter::kKind, mail.letter.account_id,
       mail.letter.content(mail.subject, std::move(mail.bytes)),
       text_at(proposal.fields(), "reason"), [&](Tx& tx, const Action& made) {
         automation::require_first_reply(tx.db, call.caller);
         quota.spend(tx, call.caller, made.created);
         store::add_agent_mail(tx.db, made.user_id, mail.letter.message_id);
         if (prepared.draft) store::link_draft(tx.db, prepared.draft->id, made.id);
       }});
  return with_details(action_json(call, action), mail);
}

OrganizeKind::Plan plan_of(Call& call) {
  return call.gateway.organize.plan(
      call.caller, {strings_at(call.args, "ids"), optional_flag(call.args, "unread"),
                    optional_flag(call.args, "flagged"), text_at(call.args, "move_to")});
}

json::object organize(Call& call) {
  auto& outbox = call.gateway.outbox;
  const auto request = call.request_key();
  auto action = outbox.repeat(call.caller, request);
  if (!action) {
    auto plan = plan_of(call);
    call.enforce(plan.decision);
    call.record.ids = strings_at(call.args, "ids");
    plan.proposal.reason = text_at(call.args, "reason");
    action = outbox.propose(call.caller, request, plan.decision, plan.proposal);
  }
  return follow_action(call, action->id, kOrganizeWait, false);
}

std::vector<Arg> mail_args(Explain explain) {
  return with_request_args(
      {{"to", Arg::texts, "Addresses. A reply needs none."},
       {"cc", Arg::texts},
       {"bcc", Arg::texts},
       {.name = "subject", .description = "A reply or forward needs none.", .most = 2000},
       {"text", Arg::text, "Plain text. Signature and quote are added."},
       {"reply_to_id", Arg::text, "The message to answer."},
       {"reply_all", Arg::flag},
       {"forward_id", Arg::text, "The message to forward."},
       {"account"},
       {.name = "attachments",
        .type = Arg::objects,
        .description =
            "Each {id, attachment_id} of a message, or {filename, content_type, base64}.",
        .most = 100,
        .members = {{"id"},
                    {"attachment_id"},
                    {.name = "filename", .most = 255},
                    {"content_type"},
                    {"base64"}}},
       {"draft_id", Arg::text, "Your draft to replace. Fields left out are kept."}},
      explain);
}

}  // namespace

std::vector<Tool> writing() {
  return {
      {.name = "mail_draft",
       .description = "Write a mail, reply or forward into the owner's Drafts. Nothing is sent.",
       .needs = Ability::draft,
       .effect = Effect::changes,
       .args = mail_args(Explain::no),
       .run = draft,
       .judge = judge_mail},
      {.name = "mail_send",
       .description = "Ask the owner to send a mail, reply or forward. It is held until they "
                      "approve: held is not sent, so never say that it was. See action_status.",
       .needs = Ability::send,
       .effect = Effect::proposes,
       .args = mail_args(Explain::yes),
       .run = send,
       .judge = judge_mail},
      {.name = "mail_organize",
       .description = "Mark, flag or move messages. The owner can undo it. Nothing is deleted.",
       .needs = Ability::organize,
       .effect = Effect::changes,
       .args = with_request_args(
           {{.name = "ids", .type = Arg::texts, .required = true, .most = 100},
            {"unread", Arg::flag},
            {"flagged", Arg::flag},
            {.name = "move_to", .description = "A folder that your grant names.", .most = 1024}}),
       .run = organize,
       .judge = [](Call& call) { return plan_of(call).decision; }},
  };
}

}  // namespace postern::tools
