#include "gateway/features/mail/edit_form.hpp"

#include "gateway/base/fields.hpp"
#include "gateway/base/zones.hpp"

namespace postern {
namespace {

// The page's script writes them as JSON: a list of {filename, content_type, base64}.
std::vector<mime::File> uploads_in(std::string_view text) {
  std::vector<mime::File> files;
  if (text.empty()) return files;
  const auto list = parse_json(text).value();
  const auto broken = invalid("The files did not arrive whole. Choose them again.");
  if (!list.is_array()) throw Error(broken);
  for (const auto& item : list.get_array()) {
    auto bytes =
        item.is_object() ? from_base64(text_at(item.get_object(), "base64")) : std::nullopt;
    if (!bytes) throw Error(broken);
    const auto type = text_at(item.get_object(), "content_type");
    files.push_back({text_at(item.get_object(), "filename"),
                     type.empty() ? "application/octet-stream" : type, std::move(*bytes)});
  }
  return files;
}

}  // namespace

std::string typed_people(const std::vector<web::PersonView>& people) {
  Strings all;
  for (const auto& person : people) {
    std::string name;
    for (const char c : person.name) name += c == '"' || c == '\\' ? cat('\\', c) : cat(c);
    const bool plain = name.find_first_of(",;:<>()[]@\\") == std::string::npos;
    all.push_back(name.empty()
                      ? person.address
                      : cat(plain ? name : cat('"', name, '"'), " <", person.address, '>'));
  }
  return join(all, ", ");
}

// Split at the commas and semicolons that are outside quotes.
std::vector<Person> people_typed(std::string_view text) {
  std::vector<Person> people;
  bool quoted = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i + 1 < text.size() && text[i] == '\\') {
      ++i;
    } else if (i < text.size() && text[i] == '"') {
      quoted = !quoted;
    } else if (i == text.size() || (!quoted && (text[i] == ',' || text[i] == ';'))) {
      const auto one = trim(text.substr(start, i - start));
      if (!one.empty()) people.push_back(Person::parse(one).value());
      start = i + 1;
    }
  }
  return people;
}

web::EditForm editor_of(const web::MailCard& mail, const MailPayload& payload,
                        const std::string& zone) {
  using Field = web::EditForm::Field;
  web::EditForm form{
      {{"to", "To", typed_people(mail.to)},
       {"cc", "Cc", typed_people(mail.cc)},
       {"bcc", "Bcc", typed_people(mail.bcc)},
       {"subject", "Subject", mail.subject},
       {"text", payload.markdown ? "Markdown" : "Text",
        payload.markdown.value_or(mail.text.substr(0, mail.own_bytes)), Field::text}},
      true,
      mail.files};
  if (payload.send_at)
    form.fields.insert(form.fields.end() - 1,
                       {"send_at", "Send at", typed_time(zone, *payload.send_at), Field::time});
  const auto rest =
      trim(std::string_view(mail.text).substr(std::min(mail.own_bytes, mail.text.size())));
  if (!rest.empty())
    form.fields.push_back(
        {"rest", "Signature and quotation", std::string(rest), Field::folded_text});
  return form;
}

MailEdit read_editor(const TypedFields& form) {
  const auto field = [&](std::string_view name) {
    const auto found = form.find(name);
    auto text = found == form.end() ? "" : found->second;
    std::erase(text, '\r');
    return text;
  };
  MailEdit edit{.subject = std::string(trim(field("subject"))),
                .text = field("text"),
                .added = uploads_in(field("upload"))};
  if (const auto rest = field("rest"); !trim(rest).empty()) {
    edit.text.erase(edit.text.find_last_not_of(" \t\n") + 1);
    edit.rest = rest + '\n';
  }
  if (form.contains("send_at")) edit.send_at = field("send_at");
  for (const auto& list : {std::pair{"to", &edit.to}, {"cc", &edit.cc}, {"bcc", &edit.bcc}}) {
    *list.second = blaming(list.first, [&] { return people_typed(field(list.first)); });
  }
  for (const auto& [name, value] : form) {
    if (name.starts_with("drop-")) edit.dropped.push_back(name.substr(name.find('-') + 1));
  }
  return edit;
}

}  // namespace postern
