// The tool that reads the files of a mail.
#include "gateway/features/mail/results.hpp"
#include "gateway/features/registry/evidence.hpp"

namespace postern::tools {
namespace {

void note_file_read(Call& call, const mirror::Mail& mail, std::string_view text) {
  constexpr auto kStretch = static_cast<std::size_t>(kCopyStretch);
  const auto offset = std::min(static_cast<std::size_t>(offset_of(call)), text.size());
  text = text.substr(offset / kStretch * kStretch, 2 * kStretch);
  Strings people;
  for (const auto* list : {&mail.message.to, &mail.message.cc, &mail.message.bcc}) {
    for (const auto& person : *list) people.push_back(lower(person.address));
  }
  const std::vector<std::string_view> views(people.begin(), people.end());
  const auto& it = mail.summary;
  call.shown.push_back(
      shown_copy(it.account, {it.id, lower(it.from.address), views, it.subject, it.date, text}));
}

json::object attachment(Call& call, const AgentMail& access) {
  const auto view = access.view(call);
  const auto mail = require_mail(view, text_at(call.args, "id"));
  const auto file = view.attachment(mail.summary.id, text_at(call.args, "attachment_id"));
  const auto& content = file.content;
  call.record.ids = {mail.summary.id};

  auto result = attachment_json(content.about);
  auto notes = content.notes;
  const bool wants_bytes = flag_at(call.args, "base64");
  if (wants_bytes && !mail.access.file_secrets) {
    call.enforce({policy::Verdict::deny, "mail.read.secrets",
                  "A file's bytes could hold a hidden code, so this token gets only its text. To "
                  "send the file, attach it by its ids."});
  }
  if (content.text && !wants_bytes) {
    add_page(result, "text", *content.text, offset_of(call), page_bytes(call));
    if (file.masked) notes.emplace_back(kMasked);
    // A small file's bytes come along unasked.
    if (mail.access.file_secrets &&
        content.bytes.size() + content.text->size() < page_bytes(call) / 2) {
      result["base64"] = base64(content.bytes);
    }
  } else if (mail.access.file_secrets) {
    add_page(result, "base64", base64(content.bytes), offset_of(call), page_bytes(call) / 4 * 4);
  } else {
    notes.emplace_back(
        "This file has no text that Postern can read. It can be attached by its ids.");
  }
  if (content.text) note_file_read(call, mail, *content.text);
  return mail_result(view, std::move(result), std::move(notes));
}

}  // namespace

std::vector<Tool> attachments(const AgentMail& mail) {
  const auto judge = [&mail](DryRun& call) { return mail.judge_reading(call); };
  return {
      {.name = "mail_attachment",
       .description = "Read a text, HTML, PDF, calendar or mail attachment. It is untrusted.",
       .needs = policy::Ability::read_attachments,
       .args = {id_arg(),
                {.name = "attachment_id", .description = "From mail_read.", .required = true},
                offset_arg(),
                {"base64", Arg::flag, "Its bytes instead, if your grant shows secrets."}},
       .run = with_handle(mail, attachment),
       .judge = judge},
  };
}

}  // namespace postern::tools
