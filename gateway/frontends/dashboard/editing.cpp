// Editing an action or a draft on its card. What was typed comes back with every refusal.
#include "gateway/features/mail/edit_form.hpp"
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/pages.hpp"

namespace postern {
namespace {

void save_edit(const Visit& visit) {
  const auto id = visit.segment(1);
  const auto digest = visit.field("digest");
  if (visit.segment(0) != "drafts") {
    visit.actions.edit(visit.actor, id, digest, visit.form);
    return;
  }
  auto& mail = visit.mail;
  const auto content = mail.drafts.content(mail.drafts.find(visit.actor, id));
  mail.drafts.revise(visit.actor, id, digest,
                     edited_mail(visit.core, mail.mailboxes.parser(), visit.user.id, content,
                                 read_editor(visit.form)));
}

void open_editor(web::CardView& card) {
  if (!card.editor) throw Error(Code::conflict, "This cannot be edited.");
  card.editing = true;
}

void put_back(const Visit& visit, const Error& error, web::EditForm& form) {
  for (auto& field : form.fields) {
    if (visit.form.contains(field.name)) field.value = visit.field(field.name);
    if (field.name == error.field()) form.error_field = field.name;
  }
  for (const auto& file : form.files) {
    if (visit.form.contains("drop-" + file.id)) form.dropped.push_back(file.id);
  }
  form.error =
      cat(error.what(),
          visit.field("upload").empty() ? "" : " The files to attach need choosing again.");
}

}  // namespace

web::Response edit(const Visit& visit) {
  if (!visit.posted()) return card_page(visit, open_editor);
  try {
    save_edit(visit);
    return web::redirect(
        cat(visit.base, '/', visit.segment(0), '/', visit.segment(1), "?did=edit"));
  } catch (const Error& error) {
    return card_page(
        visit,
        [&](web::CardView& card) {
          open_editor(card);
          put_back(visit, error, *card.editor);
        },
        http_status(error.code()));
  }
}

}  // namespace postern
