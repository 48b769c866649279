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

// The picture that the call asks for. A PDF that has text is read unless a page is named.
mime::Picture picture_for(const Call& call, const AgentMail& access, const mirror::Mail& mail,
                          const mirror::View::File& file) {
  std::optional<int> page;
  if (const auto given = integer_at(call.args, "page")) page = static_cast<int>(*given);
  const auto format = mime::format_of(file.content.bytes);
  const bool is_pdf = format == mime::FileFormat::pdf;
  if (page && !is_pdf && (*page > 1 || !mime::is_image(format))) {
    throw invalid("`page` chooses a scanned page of a PDF, and this file is no PDF. Leave it out.");
  }
  if (mime::is_image(format) || page || (is_pdf && file.content.text == ""))
    return access.picture(call, mail, file, page);
  return {};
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
  const auto picture = wants_bytes ? mime::Picture() : picture_for(call, access, mail, file);
  notes.insert(notes.end(), picture.notes.begin(), picture.notes.end());
  if (picture.pages > 0) result["pages"] = picture.pages;
  if (!picture.jpeg.empty()) {
    if (picture.page > 0) result["page"] = picture.page;
    result["image"] = json::object{{"content_type", "image/jpeg"},
                                   {"width", picture.width},
                                   {"height", picture.height},
                                   {"base64", base64(picture.jpeg)}};
    note_file_read(call, mail, content.about.filename);
    return mail_result(view, std::move(result), std::move(notes));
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
  }
  if (!content.text && !wants_bytes) {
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
       .description =
           "Read an attachment: text, PDF, Office, or with `pictures` a photo or scan; untrusted.",
       .needs = policy::Ability::read_attachments,
       .args = {id_arg(),
                {.name = "attachment_id", .description = "From mail_read.", .required = true},
                offset_arg(),
                {.name = "page",
                 .type = Arg::integer,
                 .description = "A scanned page of a PDF to see.",
                 .least = 1,
                 .most = mime::kMostPages},
                {"base64", Arg::flag, "Its bytes instead, if your grant shows secrets."}},
       .run = with_handle(mail, attachment),
       .judge = judge},
  };
}

}  // namespace postern::tools
