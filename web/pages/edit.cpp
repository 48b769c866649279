// The form in which the owner edits a card, and the difference that it made to a mail.
#include "policy/values/text.hpp"
#include "web/pages/card.hpp"
#include "web/pages/layout.hpp"
#include "web/pages/pages.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

Html marked(const std::vector<EditView::Piece>& pieces) {
  Html out;
  for (const auto& piece : pieces) {
    if (piece.kind == EditView::Piece::same) out.add("{}", Prose{piece.text});
    if (piece.kind == EditView::Piece::removed) out.add("<del>{}</del>", Prose{piece.text});
    if (piece.kind == EditView::Piece::added) out.add("<ins>{}</ins>", Prose{piece.text});
  }
  return out.empty() ? out : html(R"(<p class="text" dir="auto">{}</p>)", out);
}

Html control_for(const EditForm::Field& field, bool wrong) {
  using Field = EditForm::Field;
  const auto invalid = wrong ? "true" : "false";
  const auto described = wrong ? "mistake" : "";
  const auto& name = field.name;
  const Typed value{field.value};
  if (field.type == Field::day) {
    return html(
        R"(<input type="date" id="{}" name="{}" value="{}" aria-invalid="{}" aria-describedby="{}">)",
        name, name, value, invalid, described);
  }
  if (field.type == Field::time) {
    return html(R"(<input type="datetime-local" id="{}" name="{}" value="{}" aria-invalid="{}"
aria-describedby="{}">)",
                name, name, value, invalid, described);
  }
  if (field.type == Field::line) {
    return html(
        R"(<input id="{}" name="{}" value="{}" dir="auto" autocomplete="off" aria-invalid="{}"
aria-describedby="{}">)",
        name, name, value, invalid, described);
  }
  // A browser drops the line break that follows <textarea>.
  return html(
      R"(<textarea id="{}" name="{}" dir="auto" rows="10" aria-invalid="{}" aria-describedby="{}">
{}</textarea>)",
      name, name, invalid, described, value);
}

Html entry(const EditForm& form, const EditForm::Field& field) {
  const bool wrong = form.error_field == field.name;
  if (field.type == EditForm::Field::folded_text) {
    return html(
        R"(<details class="folded"><summary>{}</summary><label class="offscreen" for="{}">{}</label>{}</details>)",
        field.label, field.name, field.label, control_for(field, wrong));
  }
  return html(
      R"(<div class="entry"><label for="{}">{}</label>{}{}</div>)", field.name, field.label,
      control_for(field, wrong),
      wrong ? html(R"(<p id="mistake" class="mistake" role="alert">{}</p>)", form.error) : Html());
}

Html file_choices(const EditForm& form) {
  Html items;
  for (const auto& file : form.files) {
    const auto name = "drop-" + file.id;
    const Html box = contains(form.dropped, file.id)
                         ? html(R"(<input type="checkbox" name="{}" checked>)", name)
                         : html(R"(<input type="checkbox" name="{}">)", name);
    items.add(R"(<label class="drop">{} <span>Remove <bdi dir="ltr">{}</bdi> ({})</span></label>)",
              box, file.filename, file_size(file.size));
  }
  return html(R"({}<div class="entry" hidden><label for="attach">Attach</label>
<input id="attach" type="file" multiple><input type="hidden" name="upload"></div>)",
              items);
}

}  // namespace

Html changes(const EditView& edit) {
  Html lines;
  for (const auto& line : edit.lines) lines.add("<li>{}</li>", line);
  if (!lines.empty()) lines = html("<ul>{}</ul>", lines);
  return html(R"(<section class="changes"><h3>What you changed</h3>{}{}{}</section>)", lines,
              marked(edit.subject), marked(edit.text));
}

Html editor(const Frame& frame, const CardView& view) {
  const auto& form = *view.editor;
  Html controls = html(R"(<input type="hidden" name="digest" value="{}">)", view.digest);
  if (!form.error.empty() && form.error_field.empty())
    controls.add(R"(<p class="mistake" role="alert">{}</p>)", form.error);
  for (const auto& field : form.fields) controls += entry(form, field);
  if (form.takes_files) controls += file_choices(form);
  const LocalUrl url = url_of(frame, view.item);
  controls.add(R"(<div class="buttons"><button class="primary">Save and review</button>
<a class="button cancel" href="{}">Cancel</a></div>)",
               url);
  return post_form(frame, url / "edit", "panel editor", controls);
}

}  // namespace postern::web
