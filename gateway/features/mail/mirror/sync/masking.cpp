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
  for (auto& value : found) {
    if (!contains(hidden, value)) hidden.push_back(std::move(value));
  }
  // A short value may be part of a long one.
  std::ranges::stable_sort(hidden, std::greater(), &std::string::size);
}

void mask_part(std::string& text, std::string_view subject, Strings& hidden) {
  auto masked = policy::hide_secrets(subject, text);
  text = std::move(masked.text);
  remember(hidden, std::move(masked.hidden));
}

}  // namespace

Strings mask(mime::Message& message) {
  auto masked = policy::hide_secrets(message.subject, message.text);
  Strings in_names;
  for (auto& file : message.attachments) mask_part(file.filename, message.subject, in_names);
  message.subject = std::move(masked.subject);
  message.text = std::move(masked.text);
  erase_values(message.subject, in_names);
  erase_values(message.text, in_names);

  Strings hidden = std::move(in_names);
  remember(hidden, std::move(masked.hidden));
  for (auto& file : message.attachments) erase_values(file.filename, hidden);
  for (auto& note : message.notes) erase_values(note, hidden);
  for (auto* people : {&message.from, &message.reply_to, &message.to, &message.cc, &message.bcc}) {
    for (auto& person : *people) erase_values(person.name, hidden);
  }
  return hidden;
}

bool mask(mime::AttachmentContent& file, std::string_view subject, Strings hidden) {
  const auto text = file.text;
  mask_part(file.about.filename, subject, hidden);
  if (file.text) {
    mask_part(*file.text, subject, hidden);
    erase_values(*file.text, hidden);
  }
  erase_values(file.about.filename, hidden);
  for (auto& note : file.notes) erase_values(note, hidden);
  return file.text != text || std::ranges::any_of(hidden, [&](const std::string& value) {
           return file.bytes.find(value) != std::string::npos;
         });
}

}  // namespace postern::mirror
