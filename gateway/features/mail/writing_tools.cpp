// The tools that write mail.
#include "gateway/features/mail/agent_mail.hpp"

namespace postern::tools {
namespace {

using policy::Ability;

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

std::vector<Arg> mail_args(Explain explain, const std::vector<Arg>& more = {}) {
  std::vector<Arg> args{
      {"to", Arg::texts, "Addresses. A reply needs none."},
      {"cc", Arg::texts},
      {"bcc", Arg::texts},
      {.name = "subject", .description = "A reply or forward needs none.", .most = 2000},
      {"text", Arg::text, "Signature and quote are added."},
      {.name = "format", .one_of = {"plain", "markdown"}},
      {"reply_to_id", Arg::text, "The message to answer."},
      {"reply_all", Arg::flag},
      {"forward_id", Arg::text, "The message to forward."},
      {"account"},
      {.name = "attachments",
       .type = Arg::objects,
       .description = "Each {id, attachment_id} of a message, {filename, text} or {filename, "
                      "content_type, base64}.",
       .most = 100,
       .members = {{"id"},
                   {"attachment_id"},
                   {.name = "filename", .most = 255},
                   {"content_type"},
                   {"base64"},
                   {"text"}}},
      {"draft_id", Arg::text, "Your draft to replace. Fields left out are kept."}};
  args.insert(args.end(), more.begin(), more.end());
  return with_request_args(std::move(args), explain);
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
       .args = mail_args(Explain::yes, {{"send_at", Arg::time, "To send it later."}}),
       .run = with_handle(mail, send),
       .judge = judge},
  };
}

}  // namespace postern::tools
