// The parts that the pages of Agents, Activity and Settings are made of.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "policy/values/result.hpp"
#include "web/pages/layout.hpp"

namespace postern::web {

// B/path, where slashes in `path` separate segments.
LocalUrl below(const Frame& frame, std::string_view path);
// The same, for the thing of that name.
LocalUrl named(const Frame& frame, std::string_view path, std::string_view name);
// The same, with those values of a filter that are not empty.
LocalUrl filtered(const Frame& frame, std::string_view path, const Form& values);

struct Page {
  // Its entry in the side navigation, as a path below the base: "settings/security". The first
  // segment gives the section.
  std::string_view place;
  std::string title;
  std::string lead = {};    // A sentence under the title.
  Html action = {};         // Beside the title.
  std::string notice = {};  // What just happened. Postern's own words.
  int status = 200;
};

Response admin_page(Frame frame, const Page& page, const Html& content);
// In the place of a form, for which something else must be set up before.
Response first_needs(const Frame& frame, const Page& page, std::string_view heading,
                     std::string_view advice, std::string_view path, std::string_view label);

Html plain(std::string_view text);
// Words between backticks are set as code.
Html with_code(std::string_view text);
Html together(std::initializer_list<Html> parts);
// With a line of small print below, if there is one.
Html with_note(const Html& main, std::string_view note);
Html text_link(const LocalUrl& target, std::string_view label);
// A titled part of a page.
Html part(std::string_view heading, std::string_view lead, const Html& content);
// Content on a surface of its own.
Html box(const Html& content);
// In the place of a list that is empty.
Html quiet_box(std::string_view words);
Html link_button(const LocalUrl& target, std::string_view label, bool primary = false);
// A form that is only a button.
Html post_button(const Frame& frame, const LocalUrl& target, std::string_view label);
// `tone` is "good", "active", "caution", "danger" or "quiet".
Html badge(std::string_view label, std::string_view tone);
// `tone` is "caution", "danger" or "quiet".
Html callout(std::string_view tone, std::string_view heading, const Html& text);
// Text to paste elsewhere. With script, it has a button that copies it.
Html snippet(std::string_view label, std::string_view text);
// An empty list, and what to do next.
Html nothing_yet(std::string_view heading, std::string_view advice, const Html& action = {});

struct Fact {
  std::string_view name;
  Html value;
};
// Leaves out those with no value.
Html facts(const std::vector<Fact>& list);
// Text that a stranger or an agent wrote, kept from turning its neighbours around.
Html isolated(std::string_view text);

// On a phone each row becomes a block, with the headings as labels. A column with an empty heading
// holds buttons.
class Table {
 public:
  Table(std::string_view label, std::vector<std::string_view> headings)
      : label_(label), headings_(std::move(headings)) {}

  void row(std::initializer_list<Html> cells);
  bool empty() const { return rows_.empty(); }
  Html draw() const;

 private:
  std::string_view label_;
  std::vector<std::string_view> headings_;
  Html rows_;
};

// What a form holds, and what is wrong with it.
struct FormState {
  Form values = {};
  std::string mistake = {};
  std::string field = {};  // The name of the field with the mistake. If empty, the whole form's.

  // What was typed, and why it was refused.
  static FormState refused(Form typed, const Error& error) {
    return {std::move(typed), error.field().empty() ? error.message() : error.plain(),
            error.field()};
  }
  int status() const { return mistake.empty() ? 200 : 400; }
};

struct Field {
  std::string_view name;
  std::string_view label;
  std::string_view hint = {};
  std::string_view type = "text";  // Or "date", or "password", which is never filled in again.
  std::string_view placeholder = {};
  std::string_view autocomplete = "off";
};

struct Choice {
  std::string value;
  std::string label;
  std::string hint = {};
};

// Draws the controls of one form from its state, which must outlive it. The server checks every
// field, so the browser is asked to check none.
class Fields {
 public:
  // Two forms on a page that share a field's name need different prefixes.
  explicit Fields(const FormState& state, std::string_view id_prefix = "f")
      : state_(state), prefix_(id_prefix) {}

  Html input(const Field& field) const;
  // For a list with commas. With script, a menu below it adds one of the choices.
  Html picked(const Field& field, const std::vector<std::string>& choices) const;
  Html area(const Field& field, bool tall = false) const;
  Html select(const Field& field, const std::vector<Choice>& choices) const;
  Html radios(const Field& field, const std::vector<Choice>& choices) const;
  // Sends "on" if it is ticked.
  Html checkbox(const Field& field) const;
  // Controls behind a heading, shown if the field of that name has a value or the mistake.
  Html folded(std::string_view heading, std::string_view name, const Html& controls) const;
  // The form, opened by the mistake if there is one. `css_class` is added to its own.
  Html form(const Frame& frame, const LocalUrl& target, const Html& controls,
            std::string_view css_class = "") const;

 private:
  std::string_view value(std::string_view name) const;
  std::string id(std::string_view name) const;
  bool wrong(const Field& field) const;
  Html notes(const Field& field) const;
  Html labelled(const Field& field, const Html& control) const;

  const FormState& state_;
  std::string_view prefix_;
  // If no control has the field at fault, the mistake stands above the form.
  mutable bool mistake_drawn_ = false;
};

Html hidden_field(std::string_view name, std::string_view value);
// `ca_pem`, for a server whose certificate the system does not trust.
Html certificate_field(const Fields& fields);
// `local_code`, for a server on this machine or its network.
Html local_code_field(const Frame& frame, const Fields& fields);
// Fields side by side, where there is room.
Html side_by_side(const Html& first, const Html& second);
Html fieldset(std::string_view legend, const Html& controls);
// The last row of a form. `more` is a second button or a link.
Html submit(std::string_view label, const Html& more = {});

// The step before a removal. Answer GET on `target` with it: its button posts there.
struct Confirmation {
  std::string_view place;  // As in Page.
  std::string question;
  std::string consequence;
  std::string_view button;
  LocalUrl target;
  LocalUrl back;
  std::string_view also;  // The label of a box named `also`, if there is more that could be done.
};
Response confirm_page(const Frame& frame, const Confirmation& confirmation);

}  // namespace postern::web
