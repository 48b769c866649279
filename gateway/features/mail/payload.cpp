#include "gateway/features/mail/payload.hpp"

#include "policy/values/json.hpp"

namespace postern {

MailPayload MailPayload::read(std::string_view payload) {
  const auto stored = stored_object(payload);
  MailPayload mail{.account_id = integer_at(stored, "account_id").value_or(0),
                   .account = text_at(stored, "account"),
                   .from = text_at(stored, "from"),
                   .recipients = strings_at(stored, "recipients"),
                   .message_id = text_at(stored, "message_id"),
                   .submit = flag_at(stored, "submit"),
                   .file = flag_at(stored, "file"),
                   .original_id = text_at(stored, "original_id"),
                   .forwards = flag_at(stored, "forwards"),
                   .whole = flag_at(stored, "whole"),
                   .unsubscribes = flag_at(stored, "unsubscribes"),
                   .thread = strings_at(stored, "thread"),
                   .words = text_at(stored, "words"),
                   .has_files = flag_at(stored, "has_files"),
                   .file_sources = strings_at(stored, "file_sources"),
                   .draft_mail_id = text_at(stored, "draft_mail_id"),
                   .markdown = optional_text(stored, "markdown"),
                   .keeps_html = flag_at(stored, "keeps_html"),
                   .why_plain = text_at(stored, "why_plain")};
  if (const auto time = integer_at(stored, "send_at")) mail.send_at = from_unix(*time);
  for (const auto& person : array_at(stored, "bcc")) {
    mail.bcc.push_back({text_at(person.as_object(), "name"),
                        Address::parse(text_at(person.as_object(), "address")).value()});
  }
  return mail;
}

Content MailPayload::content(std::string subject, std::string bytes) const {
  const auto hidden = to_array(bcc, [](const auto& person) {
    return json::object{{"name", person.name}, {"address", person.address.str()}};
  });
  json::object payload{{"account_id", account_id},
                       {"account", account},
                       {"from", from},
                       {"recipients", to_array(recipients)},
                       {"bcc", hidden},
                       {"message_id", message_id},
                       {"submit", submit},
                       {"file", file},
                       {"original_id", original_id},
                       {"forwards", forwards},
                       {"thread", to_array(thread)},
                       {"words", words},
                       {"has_files", has_files},
                       {"file_sources", to_array(file_sources)},
                       {"draft_mail_id", draft_mail_id}};
  if (whole) payload["whole"] = true;
  if (markdown) payload["markdown"] = *markdown;
  if (keeps_html) payload["keeps_html"] = true;
  if (!why_plain.empty()) payload["why_plain"] = why_plain;
  if (send_at) payload["send_at"] = to_unix(*send_at);
  if (unsubscribes) payload["unsubscribes"] = true;
  Content content{std::move(subject), recipients, to_text(payload), std::move(bytes)};
  if (submit) content.steps.push_back({kSubmit});
  if (file) content.steps.push_back({.name = kFile, .essential = !submit});
  if (answers()) content.steps.push_back({kMarkAnswered, false});
  if (!draft_mail_id.empty()) content.steps.push_back({kRemoveDraft, false});
  return content;
}

}  // namespace postern
