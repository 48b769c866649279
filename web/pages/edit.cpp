// The form in which the owner edits a held mail, and the difference that it made.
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

Html entry(const EditForm& form, std::string_view name, std::string_view label,
           std::string_view value) {
  const bool wrong = form.error_field == name;
  const auto invalid = wrong ? "true" : "false";
  const auto described = wrong ? "mistake" : "";
  // A browser drops the line break that follows <textarea>.
  const Html control =
      name == "text"
          ? html(
                R"(<textarea id="text" name="text" dir="auto" rows="14" aria-invalid="{}" aria-describedby="{}">
{}</textarea>)",
                invalid, described, Typed{value})
          : html(
                R"(<input id="{}" name="{}" value="{}" dir="auto" autocomplete="off" aria-invalid="{}" aria-describedby="{}">)",
                name, name, Typed{value}, invalid, described);
  return html(
      R"(<div class="entry"><label for="{}">{}</label>{}{}</div>)", name, label, control,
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

Response edit_page(const Frame& frame, const EditForm& form) {
  Html controls = html(R"(<input type="hidden" name="digest" value="{}">)", form.digest);
  if (!form.error.empty() && form.error_field.empty()) {
    controls.add(R"(<p class="mistake" role="alert">{}</p>)", form.error);
  }
  controls += entry(form, "to", "To", form.to);
  controls += entry(form, "cc", "Cc", form.cc);
  controls += entry(form, "bcc", "Bcc", form.bcc);
  controls += entry(form, "subject", "Subject", form.subject);
  controls += entry(form, "text", "Text", form.text);
  controls += file_choices(form);
  const LocalUrl url = url_of(frame, form.item);
  controls.add(R"(<div class="buttons"><button class="primary">Save and review</button>
<a class="button" href="{}">Cancel</a></div>)",
               url);
  const Html main = html(R"(<main id="main" class="single"><h1>Edit the mail</h1>
<p class="lead">Saving sends nothing. You then see the new version, and approve that.</p>{}</main>)",
                         post_form(frame, url / "edit", "panel editor", controls));
  return session_page(frame, Section::queue, main, form.error.empty() ? 200 : 400);
}

}  // namespace postern::web
