// The forms that add and change an automation.
#include "web/pages/admin/automations.hpp"

namespace postern::web {
namespace {

Html instructions(const Fields& fields, bool own) {
  return fields.area(
      {.name = "instructions",
       .label = "Instructions",
       .hint = "A sender may talk the assistant into repeating them.",
       .placeholder = own ? "Answer requests for a meeting with three free times." : ""},
      own);
}

Html model(const Fields& fields, const AutomationChoices& choices) {
  const auto as_is = [](const auto& name) { return Choice{name, name}; };
  const bool offers = !choices.models.empty();
  Html typed = side_by_side(
      fields.select({"vendor", "Vendor"}, mapped(choices.vendors, as_is)),
      fields.input({"model", offers ? "Its name" : "Model", "By the vendor's name for it."}));
  if (!offers) return typed;
  return together({fields.select({"offered", "Model"}, mapped(choices.models, as_is)),
                   fields.folded("A model that is not listed", "model", typed)});
}

Html filters(const Fields& fields, const AutomationChoices& choices) {
  return fieldset(
      "Which mail starts it",
      together({fields.picked({"folder", "Folders"}, choices.folders),
                side_by_side(
                    fields.input({"from", "Senders", "Addresses or *@example.org. Empty: anyone."}),
                    fields.input({"subject", "Subject has", "Empty: any."}))}));
}

Html times(const Fields& fields, const Form& values) {
  if (values.contains("unanswered")) return fields.input({"unanswered", "After no answer for"});
  return values.contains("at") ? fields.input({"at", "At", "On your clock."}) : Html();
}

}  // namespace

Response new_automation_page(const Frame& frame, const FormState& state,
                             const AutomationChoices& choices,
                             const std::optional<ReadyView>& ready) {
  const Page page{
      .place = kAutomations,
      .title = ready ? ready->title : "New automation",
      .lead = ready ? ready->description
                    : "The built-in assistant reads each new mail in the sandbox, and writes "
                      "only to the people on it. Other programs are set on the command line.",
      .status = state.status()};
  if (choices.vendors.empty()) {
    return first_needs(frame, page, "Add a model first", "The assistant needs one to write with.",
                       "settings/models/new", "Add a model");
  }
  const Fields fields(state);
  Html controls = together({hidden_field("digest", "token"),
                            fields.input({"name", "Name", "Its cards show it."}),
                            ready ? Html() : instructions(fields, true), model(fields, choices),
                            account_boxes(fields, choices.accounts)});
  if (ready) {
    controls += hidden_field("ready", ready->name);
    controls += times(fields, state.values);
    controls +=
        fields.folded("Add instructions of your own", "instructions", instructions(fields, false));
  } else {
    controls += fields.radios(
        {"preset", "What it may write"},
        {{"replies", "Replies", "They wait for your approval. It sees when you are busy."},
         {"draft-only", "Drafts", "You send them yourself."}});
    controls += filters(fields, choices);
  }
  controls += submit("Start it", link_button(below(frame, kAutomations), "Cancel"));
  return admin_page(frame, page,
                    fields.form(frame, below(frame, kAutomations) / "new", controls, "approve"));
}

Response change_automation_page(const Frame& frame, const std::string& name, const Form& stored,
                                const FormState& state, AutomationChoices choices) {
  const Fields fields(state);
  Html controls = hidden_field("digest", "token");
  if (stored.contains("instructions")) controls += instructions(fields, true);
  if (stored.contains("offered")) {
    if (!contains(choices.models, stored.at("offered")))
      choices.models.push_back(stored.at("offered"));
    controls += model(fields, choices);
  }
  controls += account_boxes(fields, choices.accounts);
  controls += times(fields, stored);
  if (stored.contains("folder")) controls += filters(fields, choices);
  if (stored.contains("unanswered"))
    controls += fields.input({"subject", "Subject has", "Empty: any."});
  if (stored.contains("context")) {
    controls += fields.radios({"context", "What a run reads"},
                              {{"people", "All mail that everyone on its mail was on"},
                               {"thread", "Only its own thread"}});
    controls += side_by_side(fields.input({"per_day", "Runs a day, at most"}),
                             fields.input({"per_sender", "For one sender"}));
  }
  controls += submit("Save", link_button(named(frame, "agents/automation", name), "Cancel"));
  return admin_page(
      frame,
      {.place = kAutomations,
       .title = "Change " + name,
       .lead = "Its waiting replies and its standing approvals stay.",
       .status = state.status()},
      fields.form(frame, named(frame, "agents/automation/change", name), controls, "approve"));
}

}  // namespace postern::web
