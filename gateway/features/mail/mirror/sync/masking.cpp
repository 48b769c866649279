#include "gateway/features/mail/mirror/sync/masking.hpp"

#include "policy/secrets/secrets.hpp"

namespace postern::mirror {
namespace {

// Hides values that were found elsewhere.
void erase_values(std::string& text, const Strings& values) {
  for (const auto& value : values) {
    if (value.empty() || text.find(value) == std::string::npos) continue;
    const bool link = value.find('/') != std::string::npos;
    std::string out;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(value, from)) != std::string::npos;) {
      out.append(text, from, at - from).append(link ? policy::kHiddenLink : policy::kHiddenCode);
      from = at + value.size();
    }
    text = out.append(text, from);
  }
}

void remember(Strings& hidden, Strings found) {
  std::ranges::move(found, std::back_inserter(hidden));
  // A short value may be part of a long one.
  std::ranges::sort(hidden, [](const auto& a, const auto& b) {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  });
  hidden.erase(std::unique(hidden.begin(), hidden.end()), hidden.end());
}

policy::Provenance provenance_of(const mime::Message& message, bool known) {
  if (message.message_id.starts_with(cat('<', kWholeForward))) return {.automatic = true};
  return {message.from.empty() ? std::string_view() : message.from.front().address,
          message.automatic, known};
}

void mask_part(std::string& text, std::string_view subject, Strings& hidden,
               const policy::Provenance& provenance = {}) {
  auto masked = policy::hide_secrets(subject, text, provenance);
  text = std::move(masked.text);
  remember(hidden, std::move(masked.hidden));
}

}  // namespace

bool is_from_known(Reader& reader, const AccountOptions& options, const mime::Message& message) {
  return message.from.size() == 1 &&
         reader.any_sent_to(lower(message.from.front().address), [&](const MessageRow& row) {
           return !options.is_agent_mail(row.heading.message_id);
         });
}

Secrets mask(mime::Message& message, bool known) {
  auto masked = policy::hide_secrets(message.subject, message.text, provenance_of(message, known));

  Strings in_names;
  for (auto& file : message.attachments) mask_part(file.filename, message.subject, in_names);
  message.subject = std::move(masked.subject);
  message.text = std::move(masked.text);
  erase_values(message.subject, in_names);
  erase_values(message.text, in_names);

  const bool security = masked.security || !in_names.empty();
  Strings hidden = std::move(in_names);
  remember(hidden, std::move(masked.hidden));
  for (auto& file : message.attachments) erase_values(file.filename, hidden);
  for (auto& note : message.notes) erase_values(note, hidden);
  for (auto* people : {&message.from, &message.reply_to, &message.to, &message.cc, &message.bcc,
                       &message.followup_to}) {
    for (auto& person : *people) erase_values(person.name, hidden);
  }
  return {std::move(hidden), security};
}

bool mask(mime::AttachmentContent& file, const mime::Message& mail, bool known, Strings hidden) {
  const auto text = file.text;
  const std::string_view subject = mail.subject;
  mask_part(file.about.filename, subject, hidden);
  if (file.text) {
    // A statement or an invoice is full of numbers that stand alone. An attached mail is a mail.
    const bool is_mail = file.about.content_type.starts_with("message/") ||
                         file.about.content_type == "application/vnd.ms-outlook" ||
                         file.about.filename.ends_with(".eml");
    mask_part(*file.text, subject, hidden,
              is_mail ? provenance_of(mail, known) : policy::Provenance());
    erase_values(*file.text, hidden);
  }
  erase_values(file.about.filename, hidden);
  for (auto& note : file.notes) erase_values(note, hidden);
  return file.text != text || std::ranges::any_of(hidden, [&](const std::string& value) {
           return file.bytes.find(value) != std::string::npos;
         });
}

}  // namespace postern::mirror
