// The tools that write mail or change the mailbox.
#include "gateway/features/mail/agent_mail.hpp"

namespace postern::tools {
namespace {

using policy::Ability;

constexpr Seconds kOrganizeWait{20};

json::object with_details(json::object result, const std::optional<AgentMail::Written>& mail) {
  if (!mail) return result;
  result["subject"] = mail->subject;
  result["recipients"] = to_array(mail->recipients);
  if (!mail->notes.empty()) result["notes"] = to_array(mail->notes);
  return result;
}

json::object draft(Call& call, const AgentMail& mail) {
  const auto [id, written] = mail.draft(call);
  call.record.ids.push_back(id);
  return with_details(
      {{"draft_id", id},
       {"message",
        "It is saved for the owner, who decides whether to send it. It has not been sent."}},
      written);
}

json::object send(Call& call, const AgentMail& mail) {
  const auto [action, written] = mail.send(call);
  return with_details(call.describe(action), written);
}

json::object organize(Call& call, const AgentMail& mail) {
  return call.follow(mail.organize(call).id, kOrganizeWait, false);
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

std::vector<Tool> writing(const AgentMail& mail) {
  const auto judge = [&mail](DryRun& call) { return mail.judge_writing(call); };
  return {
      {.name = "mail_draft",
       .description = "Write a mail, reply or forward as a draft for the owner. Nothing is sent.",
       .needs = Ability::draft,
       .effect = Effect::changes,
       .args = mail_args(Explain::no),
       .run = with_handle(mail, draft),
       .judge = judge},
      {.name = "mail_send",
       .description = "Ask the owner to send a mail, reply or forward. It is held until they "
                      "approve: held is not sent, so never say that it was. See action_status.",
       .needs = Ability::send,
       .effect = Effect::proposes,
       .args = mail_args(Explain::yes),
       .run = with_handle(mail, send),
       .judge = judge},
      {.name = "mail_organize",
       .description = "Mark, flag or move messages. The owner can undo it. Nothing is deleted.",
       .needs = Ability::organize,
       .effect = Effect::changes,
       .args = with_request_args(
           {{.name = "ids", .type = Arg::texts, .required = true, .most = 100},
            {"unread", Arg::flag},
            {"flagged", Arg::flag},
            {.name = "move_to", .description = "A folder that your grant names.", .most = 1024}}),
       .run = with_handle(mail, organize),
       .judge = [&mail](DryRun& call) { return mail.judge_organizing(call); }},
  };
}

}  // namespace postern::tools
