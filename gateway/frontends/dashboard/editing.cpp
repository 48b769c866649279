// The page on which the owner edits a held mail.
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

std::string typed(const std::vector<web::PersonView>& people) {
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
std::vector<Person> people_in(std::string_view text) {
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

// Notes in the form which field it is reading, so that a mistake can be shown there.
MailEdit read_form(const Visit& visit, web::EditForm& form) {
  MailEdit edit{
      .subject = std::string(trim(form.subject)), .text = form.text, .dropped = form.dropped};
  for (const auto& [name, list] :
       {std::pair{"to", &edit.to}, {"cc", &edit.cc}, {"bcc", &edit.bcc}}) {
    form.error_field = name;
    *list = people_in(visit.field(name));
  }
  form.error_field.clear();
  std::erase(edit.text, '\r');
  edit.added = uploads_in(visit.field("upload"));
  return edit;
}

}  // namespace

web::Response edit(const Visit& visit) {
  const auto action = visit.outbox.find(visit.actor, visit.segment(1));
  const auto card = visit.actions.card_of(action);
  const auto* mail = card.content.get_if<web::MailCard>();
  if (mail == nullptr || action.state != State::held) {
    throw Error(Code::conflict, "Only a mail that waits for your decision can be edited.");
  }
  web::EditForm form{card.item,        card.digest,   typed(mail->to), typed(mail->cc),
                     typed(mail->bcc), mail->subject, mail->text,      mail->files};
  if (!visit.posted()) return web::edit_page(frame_of(visit), form);

  form = {card.item,          visit.field("digest"),  visit.field("to"),   visit.field("cc"),
          visit.field("bcc"), visit.field("subject"), visit.field("text"), mail->files};
  for (const auto& file : mail->files) {
    if (visit.form.contains("drop-" + file.id)) form.dropped.push_back(file.id);
  }
  try {
    visit.mail.editor.edit(visit.actor, action.id, form.digest, read_form(visit, form));
    return web::redirect(cat(visit.base, "/actions/", action.id));
  } catch (const Error& error) {
    form.error =
        cat(error.what(),
            visit.field("upload").empty() ? "" : " The files to attach need choosing again.");
    auto page = web::edit_page(frame_of(visit), form);
    page.status = http_status(error.code());
    return page;
  }
}

}  // namespace postern
