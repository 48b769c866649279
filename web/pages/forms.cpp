#include "web/pages/forms.hpp"

#include <array>
#include <utility>

#include "policy/values/text.hpp"
#include "web/pages/layout.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

struct Destination {
  Section section;
  std::string_view place;
  std::string_view label;
};

constexpr std::array<Destination, 16> kDestinations{{
    {Section::agents, "agents", "Tokens"},
    {Section::agents, "agents/automations", "Automations"},
    {Section::agents, "agents/memory", "Memory"},
    {Section::agents, "agents/standing", "Standing approvals"},
    {Section::activity, "activity", "Diary"},
    {Section::activity, "trail", "Audit trail"},
    {Section::activity, "tidied", "Tidied"},
    {Section::activity, "hidden", "Hidden codes"},
    {Section::settings, "settings", "Accounts"},
    {Section::settings, "settings/services", "Services"},
    {Section::settings, "settings/upstreams", "MCP servers"},
    {Section::settings, "settings/models", "Models"},
    {Section::settings, "settings/profile", "Profile"},
    {Section::settings, "settings/security", "Security"},
    {Section::settings, "settings/notices", "Notices"},
    {Section::settings, "settings/users", "Users"},
}};

Section section_of(std::string_view place) {
  for (const auto& destination : kDestinations) {
    if (destination.place == place) return destination.section;
  }
  return Section::settings;
}

Html side_navigation(const Frame& frame, std::string_view place) {
  const Section own = section_of(place);
  Html links;
  for (const auto& [section, path, label] : kDestinations) {
    if (section != own || (path == "settings/users" && !frame.admin)) continue;
    links.add(R"(<a href="{}" aria-current="{}">{}</a>)", below(frame, path),
              path == place ? "page" : "false", label);
  }
  return html(R"(<nav class="side" aria-label="{}">{}</nav>)", section_name(own), links);
}

Html lead_of(std::string_view lead) {
  return lead.empty() ? Html() : html(R"(<p class="lead">{}</p>)", lead);
}

Html ticked(const Html& control, std::string_view label, std::string_view hint) {
  return html(R"(<label class="tick">{}<span>{}{}</span></label>)", control, label,
              hint.empty() ? Html() : html(" <small>{}</small>", hint));
}

}  // namespace

LocalUrl below(const Frame& frame, std::string_view path) {
  return LocalUrl(cat(frame.base, '/', path));
}

LocalUrl named(const Frame& frame, std::string_view path, std::string_view name) {
  return below(frame, path).with_query("name", name);
}

LocalUrl filtered(const Frame& frame, std::string_view path, const Form& values) {
  auto url = below(frame, path);
  for (const auto& [name, value] : values) {
    if (!value.empty()) url = url.with_query(name, value);
  }
  return url;
}

Response admin_page(Frame frame, const Page& page, const Html& content) {
  if (!page.notice.empty()) frame.notice = page.notice;
  const Html main = html(R"(<div class="admin">{}<main id="main">
<header class="heading"><div><h1><bdi>{}</bdi></h1>{}</div>{}</header>{}</main></div>
<script type="module" src="{}"></script>)",
                         side_navigation(frame, page.place), page.title, lead_of(page.lead),
                         page.action, content, asset_url("settings.js"));
  return session_page(frame, section_of(page.place), main, page.status);
}

Html plain(std::string_view text) { return html("{}", text); }

Html with_code(std::string_view text) {
  Html all;
  bool code = false;
  for (const auto piece : split(text, '`')) {
    all += std::exchange(code, !code) ? html("<code>{}</code>", piece) : plain(piece);
  }
  return all;
}

Response first_needs(const Frame& frame, const Page& page, std::string_view heading,
                     std::string_view advice, std::string_view path, std::string_view label) {
  return admin_page(frame, page,
                    nothing_yet(heading, advice, link_button(below(frame, path), label, true)));
}

Html together(std::initializer_list<Html> parts) {
  Html all;
  for (const auto& one : parts) all += one;
  return all;
}

Html with_note(const Html& main, std::string_view note) {
  return note.empty() ? main : html("{} <small>{}</small>", main, isolated(note));
}

Html text_link(const LocalUrl& target, std::string_view label) {
  return html(R"(<a href="{}">{}</a>)", target, isolated(label));
}

Html part(std::string_view heading, std::string_view lead, const Html& content) {
  return html(R"(<section class="part"><div><h2>{}</h2>{}</div>{}</section>)", heading,
              lead_of(lead), content);
}

Html box(const Html& content) { return html(R"(<div class="box">{}</div>)", content); }

Html quiet_box(std::string_view words) { return html(R"(<p class="box lead">{}</p>)", words); }

Html link_button(const LocalUrl& target, std::string_view label, bool primary) {
  return html(R"(<a class="{}" href="{}">{}</a>)", primary ? "button primary" : "button", target,
              label);
}

Html post_button(const Frame& frame, const LocalUrl& target, std::string_view label) {
  return post_form(frame, target, "lone", html("<button>{}</button>", label));
}

Html badge(std::string_view label, std::string_view tone) {
  return html(R"(<span class="state {}">{}</span>)", tone, label);
}

Html callout(std::string_view tone, std::string_view heading, const Html& text) {
  return html(R"(<div class="callout {}"><strong>{}</strong><div>{}</div></div>)", tone, heading,
              text);
}

Html snippet(std::string_view label, std::string_view text) {
  return html(R"(<figure class="snippet"><figcaption>{}</figcaption><pre>{}</pre>
<button type="button" class="plain" aria-label="Copy: {}" hidden>Copy</button></figure>)",
              label, Prose{text}, label);
}

Html nothing_yet(std::string_view heading, std::string_view advice, const Html& action) {
  return html(R"(<div class="box vacant">{}{}</div>)", empty_state(heading, advice), action);
}

Html facts(const std::vector<Fact>& list) {
  Html rows;
  for (const auto& [name, value] : list) {
    if (!value.empty()) rows.add("<dt>{}</dt><dd>{}</dd>", name, value);
  }
  return html(R"(<dl class="box facts">{}</dl>)", rows);
}

Html isolated(std::string_view text) { return text.empty() ? Html() : html("<bdi>{}</bdi>", text); }

void Table::row(std::initializer_list<Html> cells) {
  Html line;
  std::size_t column = 0;
  for (const auto& cell : cells) {
    const auto heading = headings_.at(column++);
    line.add(R"(<td data-label="{}">{}</td>)", heading,
             cell.empty() ? cell : html("<div>{}</div>", cell));
  }
  rows_.add("<tr>{}</tr>\n", line);
}

Html Table::draw() const {
  Html head;
  for (const auto heading : headings_) {
    head.add(R"(<th scope="col">{}</th>)", heading.empty()
                                               ? html(R"(<span class="offscreen">Actions</span>)")
                                               : html("{}", heading));
  }
  return html(R"(<div class="box rows"><table aria-label="{}"><thead><tr>{}</tr></thead>
<tbody>{}</tbody></table></div>)",
              label_, head, rows_);
}

std::string_view Fields::value(std::string_view name) const {
  const auto found = state_.values.find(name);
  return found == state_.values.end() ? std::string_view() : found->second;
}

std::string Fields::id(std::string_view name) const { return cat(prefix_, '-', name); }

bool Fields::wrong(const Field& field) const {
  return !state_.mistake.empty() && state_.field == field.name;
}

Html Fields::notes(const Field& field) const {
  Html lines;
  if (wrong(field)) {
    mistake_drawn_ = true;
    lines.add(R"(<p class="mistake" role="alert">{}</p>)", with_code(state_.mistake));
  } else if (field.type == "password" && !state_.mistake.empty() && !value(field.name).empty()) {
    lines.add("<small><b>Enter it again.</b> Postern never sends it back.</small>");
  } else if (!field.hint.empty()) {
    lines.add("<small>{}</small>", field.hint);
  }
  return html(R"(<div id="{}-notes">{}</div>)", id(field.name), lines);
}

Html Fields::labelled(const Field& field, const Html& control) const {
  return html(R"(<div class="control"><label for="{}">{}</label>{}{}</div>)", id(field.name),
              field.label, control, notes(field));
}

Html Fields::input(const Field& field) const {
  const auto own = id(field.name);
  const std::string_view invalid = wrong(field) ? "true" : "false";
  if (field.type == "password") {
    return labelled(field, html(R"(<input id="{}" name="{}" type="password" autocomplete="{}"
 aria-invalid="{}" aria-describedby="{}-notes">)",
                                own, field.name, field.autocomplete, invalid, own));
  }
  if (field.type == "date") {
    return labelled(field, html(R"(<input id="{}" name="{}" type="date" value="{}"
 aria-invalid="{}" aria-describedby="{}-notes">)",
                                own, field.name, value(field.name), invalid, own));
  }
  return labelled(field, html(R"(<input id="{}" name="{}" value="{}" placeholder="{}"
 autocomplete="{}" aria-invalid="{}" aria-describedby="{}-notes" autocapitalize="none"
 spellcheck="false">)",
                              own, field.name, Typed{value(field.name)}, field.placeholder,
                              field.autocomplete, invalid, own));
}

Html Fields::picked(const Field& field, const std::vector<std::string>& choices) const {
  if (choices.empty()) return input(field);
  Html options;
  for (const auto& choice : choices)
    options.add(R"(<option value="{}">{}</option>)", Typed{choice}, choice);
  return html(R"(<div class="picker">{}<select data-adds-to="{}" aria-label="Pick for {}" hidden>
<option value="">Pick…</option>{}</select></div>)",
              input(field), id(field.name), field.label, options);
}

Html Fields::area(const Field& field, bool tall) const {
  // A browser drops the line break that follows the tag.
  return labelled(field,
                  html(R"(<textarea id="{}" name="{}" class="{}" placeholder="{}" rows="3"
 aria-invalid="{}" aria-describedby="{}-notes" spellcheck="false">
{}</textarea>)",
                       id(field.name), field.name, tall ? "tall" : "", Typed{field.placeholder},
                       wrong(field) ? "true" : "false", id(field.name), Typed{value(field.name)}));
}

Html Fields::select(const Field& field, const std::vector<Choice>& choices) const {
  Html options;
  for (const auto& choice : choices) {
    options += choice.value == value(field.name)
                   ? html(R"(<option value="{}" selected>{}</option>)", choice.value, choice.label)
                   : html(R"(<option value="{}">{}</option>)", choice.value, choice.label);
  }
  return labelled(
      field,
      html(R"(<select id="{}" name="{}" aria-invalid="{}" aria-describedby="{}-notes">{}</select>)",
           id(field.name), field.name, wrong(field) ? "true" : "false", id(field.name), options));
}

Html Fields::radios(const Field& field, const std::vector<Choice>& choices) const {
  Html all;
  for (const auto& choice : choices) {
    all += ticked(
        choice.value == value(field.name)
            ? html(R"(<input type="radio" name="{}" value="{}" checked>)", field.name, choice.value)
            : html(R"(<input type="radio" name="{}" value="{}">)", field.name, choice.value),
        choice.label, choice.hint);
  }
  return html(R"(<fieldset class="control choices"><legend>{}</legend>{}{}</fieldset>)",
              field.label, all, notes(field));
}

Html Fields::checkbox(const Field& field) const {
  const Html control = value(field.name).empty()
                           ? html(R"(<input type="checkbox" name="{}">)", field.name)
                           : html(R"(<input type="checkbox" name="{}" checked>)", field.name);
  return html("<div>{}{}</div>", ticked(control, field.label, field.hint),
              notes({field.name, field.label}));
}

Html Fields::folded(std::string_view heading, std::string_view name, const Html& controls) const {
  return value(name).empty() && state_.field != name
             ? html("<details><summary>{}</summary>{}</details>", heading, controls)
             : html("<details open><summary>{}</summary>{}</details>", heading, controls);
}

Html Fields::form(const Frame& frame, const LocalUrl& target, const Html& controls,
                  std::string_view css_class) const {
  Html all;
  if (!state_.mistake.empty()) {
    all = !mistake_drawn_
              ? html(R"(<p class="mistake whole" role="alert">{}</p>)", with_code(state_.mistake))
              : html(R"(<p class="mistake whole">Nothing was saved. See the marked field.</p>)");
  }
  all += controls;
  return post_form(frame, target, cat("box entry ", css_class), all);
}

Html hidden_field(std::string_view name, std::string_view value) {
  return html(R"(<input type="hidden" name="{}" value="{}">)", name, Typed{value});
}

Html certificate_field(const Fields& fields) {
  return fields.folded("Trust a private certificate", "ca_pem",
                       fields.area({"ca_pem", "Certificate authority",
                                    "In PEM. Only this is then trusted, not the system's."}));
}

Html local_code_field(const Frame& frame, const Fields& fields) {
  const auto hint =
      cat("Whoever runs Postern gets one with: postern user allow-local ", frame.user);
  return fields.folded("A server on this machine or its network", "local_code",
                       fields.input({"local_code", "Code", hint}));
}

Html side_by_side(const Html& first, const Html& second) {
  return html(R"(<div class="pair">{}{}</div>)", first, second);
}

Html fieldset(std::string_view legend, const Html& controls) {
  return html(R"(<fieldset class="cluster"><legend>{}</legend>{}</fieldset>)", legend, controls);
}

Html submit(std::string_view label, const Html& more) {
  return html(R"(<div class="buttons"><button class="primary">{}</button>{}</div>)", label, more);
}

Response confirm_page(const Frame& frame, const Confirmation& confirmation) {
  const Html controls = html(
      R"(<p>{}</p>{}<div class="buttons"><button class="grave">{}</button>{}</div>)",
      confirmation.consequence,
      confirmation.also.empty()
          ? Html()
          : html("<div>{}</div>",
                 ticked(html(R"(<input type="checkbox" name="also">)"), confirmation.also, "")),
      confirmation.button, link_button(confirmation.back, "Cancel"));
  return admin_page(frame, {.place = confirmation.place, .title = confirmation.question},
                    post_form(frame, confirmation.target, "box entry", controls));
}

}  // namespace postern::web
