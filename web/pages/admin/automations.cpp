#include "web/pages/admin/automations.hpp"

#include "policy/values/unicode.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kAutomations = "agents/automations";
constexpr std::string_view kStanding = "agents/standing";
constexpr std::size_t kMostOutput = 12'000;

Html state_of(std::string_view state) {
  constexpr std::array<std::array<std::string_view, 3>, 9> kStates{{
      {"active", "Active", "active"},
      {"paused", "Paused", "caution"},
      {"orphaned", "Account removed", "caution"},
      {"expired", "Expired", "quiet"},
      {"waiting", "Waiting", "active"},
      {"running", "Running", "active"},
      {"done", "Done", "good"},
      {"failed", "Failed", "danger"},
      {"skipped", "Skipped", "quiet"},
  }};
  for (const auto& [name, label, tone] : kStates) {
    if (name == state) return badge(label, tone);
  }
  return badge(state, "quiet");
}

Html subject_of(const RunView& run) {
  if (run.task == "schedule") return plain("At its set time");
  return run.task == "style" ? plain("A study of your style")
                             : title_of(utf8_prefix(run.subject, 200));
}

Html state_of(const Frame& frame, const RunView& run) {
  return run.due ? together({badge("Put off", "caution"), plain(" "), time_until(frame, *run.due)})
                 : state_of(run.state);
}

Html share_unedited(const AutomationView& view) {
  if (view.sent + view.rejected == 0) return plain("None yet");
  return with_note(plain(view.sent == 0 ? "None" : cat(100 * view.unedited / view.sent, '%')),
                   cat(view.unedited, " of ", view.sent, " sent",
                       view.rejected == 0 ? "" : cat(", ", view.rejected, " rejected")));
}

Html tokens_spent(const AutomationView& view) {
  auto digits = cat(view.model_tokens);
  for (auto at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return plain(digits);
}

Html ready_table(const Frame& frame, const std::vector<ReadyView>& ready) {
  Table table("Ready automations", {"Automation", ""});
  for (const auto& one : ready) {
    table.row({with_note(plain(one.title), one.description),
               link_button((below(frame, kAutomations) / "new").with_query("ready", one.name),
                           "Set up")});
  }
  return table.empty() ? Html() : part("Ready to use", "These need only a model.", table.draw());
}

Html run_table(const Frame& frame, const std::vector<RunView>& runs) {
  if (runs.empty()) return quiet_box("No mail has started one yet.");
  Table table("Runs", {"Mail", "Automation", "State", "When"});
  for (const auto& run : runs) {
    table.row({with_note(html(R"(<a href="{}">{}</a>)",
                              below(frame, "agents/run").with_query("id", run.id), subject_of(run)),
                         run.sender),
               isolated(run.automation),
               with_note(state_of(frame, run), run.trial              ? "A trial"
                                               : run.task == "lesson" ? "To learn from you"
                                                                      : ""),
               short_time(frame, run.created)});
  }
  return table.draw();
}

Html verbatim(std::string_view text) {
  return html(R"(<pre class="box text">{}</pre>)", Prose{text});
}

// The end of it tells why a run failed.
Html output_of(const RunView& run) {
  if (trim(run.output).empty()) return part("Output", "", quiet_box("It printed nothing."));
  const auto cut =
      utf8_prefix(run.output, run.output.size() - std::min(run.output.size(), kMostOutput));
  return part("Output",
              cat("The agent's own words, which nobody has checked.",
                  cut.empty() ? "" : cat(" The first ", file_size(cut.size()), " are left out.")),
              verbatim(std::string_view(run.output).substr(cut.size())));
}

Html other_reach(const AutomationView& view) {
  if (view.opens.empty()) return quiet_box("It reaches nothing else.");
  return sentences(view.opens);
}

Response first_needs(const Frame& frame, const Page& page, std::string_view heading,
                     std::string_view advice, std::string_view path, std::string_view label) {
  return admin_page(frame, page,
                    nothing_yet(heading, advice, link_button(below(frame, path), label, true)));
}

}  // namespace

Response automations_page(const Frame& frame, const std::vector<AutomationView>& automations,
                          const std::vector<RunView>& runs, const std::vector<ReadyView>& ready) {
  const Page page{kAutomations, "Automations",
                  "Each starts a sandboxed agent on new mail, on unanswered mail, or at set times.",
                  link_button(below(frame, kAutomations) / "new", "New automation", true)};
  if (automations.empty())
    return admin_page(frame, page,
                      together({quiet_box("No automation yet."), ready_table(frame, ready)}));
  Table table("Automations", {"Name", "State", "Last day", "Unedited", "Tokens"});
  for (const auto& one : automations) {
    table.row(
        {with_note(text_link(named(frame, "agents/automation", one.name), one.name), one.starts_on),
         state_of(one.state), plain(counted(one.runs_today, "run")), share_unedited(one),
         tokens_spent(one)});
  }
  return admin_page(
      frame, page,
      together({with_note(table.draw(),
                          "Unedited is the share of its mails that you sent as they were. That and "
                          "its model's tokens cover 30 days."),
                ready_table(frame, ready), part("Latest runs", "", run_table(frame, runs))}));
}

Response automation_page(const Frame& frame, const AutomationView& view) {
  const auto target = [&](std::string_view verb) {
    return named(frame, cat("agents/automation/", verb), view.name);
  };
  Html content =
      facts({{"State", state_of(view.state)},
             {"Starts on", isolated(view.starts_on)},
             {"Reads", plain(view.reads)},
             {"At most", view.scheduled ? Html()
                                        : plain(cat(counted(view.per_day, "run"), " a day, and ",
                                                    view.per_sender, " for one sender"))},
             {"Sent unedited", share_unedited(view)},
             {"Model tokens", with_note(tokens_spent(view), "In the last 30 days")},
             {"Program", !view.command.empty() ? html("<code>{}</code>", isolated(view.command))
                                               : plain("The built-in assistant")},
             {"Token", text_link(below(frame, "agents/token").with_query("id", view.token_id),
                                 "What it read, asked and was denied")}});
  if (!view.instructions.empty()) content += part("Instructions", "", verbatim(view.instructions));
  content +=
      part("Beside mail", "Whoever writes to you may steer their run, and so use or learn this.",
           other_reach(view));
  content += part("Latest runs", "", run_table(frame, view.runs));
  const Html buttons =
      together({view.state == "paused" ? post_button(frame, target("resume"), "Resume")
                                       : post_button(frame, target("pause"), "Pause"),
                link_button(target("remove"), "Remove")});
  return admin_page(frame, {.place = kAutomations, .title = view.name, .action = buttons}, content);
}

Response new_automation_page(const Frame& frame, const FormState& state, const Strings& models,
                             const std::optional<ReadyView>& ready) {
  const Page page{
      .place = kAutomations,
      .title = ready ? ready->title : "New automation",
      .lead = ready ? ready->description
                    : "The built-in assistant reads each new mail in the sandbox, and writes "
                      "only to the people on it. Other programs are set on the command line.",
      .status = state.status()};
  if (models.empty()) {
    return first_needs(frame, page, "Add a model first", "The assistant needs one to write with.",
                       "settings/models/new", "Add a model");
  }
  const Fields fields(state);
  const auto vendors = mapped(models, [](const auto& name) { return Choice{name, name}; });
  const Html instructions = fields.area(
      {.name = "instructions",
       .label = "Instructions",
       .hint = "A sender may talk the assistant into repeating them.",
       .placeholder = ready ? "" : "Answer requests for a meeting with three free times."},
      !ready);
  Html controls =
      together({hidden_field("digest", "token"),
                fields.input({"name", "Name", "Its cards show it."}), ready ? Html() : instructions,
                side_by_side(fields.select({"vendor", "Vendor"}, vendors),
                             fields.input({"model", "Model", "By the vendor's name for it."}))});
  if (ready) {
    controls += hidden_field("ready", ready->name);
    if (state.values.contains("unanswered"))
      controls += fields.input({"unanswered", "After no answer for"});
    if (state.values.contains("at")) controls += fields.input({"at", "At", "On your clock."});
    controls += fields.folded("Add instructions of your own", "instructions", instructions);
  } else {
    controls += fields.radios(
        {"preset", "What it may write"},
        {{"replies", "Replies", "They wait for your approval. It sees when you are busy."},
         {"draft-only", "Drafts", "You send them yourself."}});
    controls += fieldset(
        "Which mail starts it",
        together({fields.input({"folder", "Folders", "With commas between them."}),
                  side_by_side(fields.input({"from", "Senders",
                                             "Addresses or *@example.org. Empty: anyone."}),
                               fields.input({"subject", "Subject has", "Empty: any."}))}));
  }
  controls += submit("Start it", link_button(below(frame, kAutomations), "Cancel"));
  return admin_page(frame, page,
                    fields.form(frame, below(frame, kAutomations) / "new", controls, "approve"));
}

Response run_page(const Frame& frame, const RunView& run) {
  Html made;
  for (const auto& id : run.action_ids) {
    made.add("<p>{}</p>", text_link(below(frame, "actions") / id, "Open its card"));
  }
  for (const auto& id : run.draft_ids) {
    made.add("<p>{}</p>", text_link(below(frame, "drafts") / id, "Open its draft"));
  }
  const Html summary = facts({{"State", with_note(state_of(frame, run), run.why)},
                              {"Subject", subject_of(run)},
                              {run.task == "follow-up" ? "To" : "From",
                               run.sender.empty() ? Html() : isolated(run.sender)},
                              {"When", long_time(frame, run.created)},
                              {"Proposed", made.empty() ? plain("Nothing") : made}});
  return admin_page(frame,
                    {.place = kAutomations,
                     .title = cat(run.trial ? "A trial of " : "A run of ", run.automation)},
                    together({summary, output_of(run)}));
}

Response standings_page(const Frame& frame, const std::vector<StandingView>& standings) {
  const Html add = link_button(below(frame, kStanding) / "new", "New standing approval", true);
  Table table("Standing approvals", {"Automation", "May reply to", "Limits", "Expires", ""});
  for (const auto& one : standings) {
    table.row(
        {together({isolated(one.automation), plain(" "),
                   one.state == "active" ? Html() : state_of(one.state)}),
         with_note(isolated(join(one.recipients, ", ")),
                   one.released.empty() ? "" : "Also after reading " + join(one.released, " or ")),
         plain(cat(one.per_day, " a day, each after ", one.delay)), short_time(frame, one.expires),
         link_button((below(frame, kStanding) / "remove").with_query("id", one.id), "Remove")});
  }
  return admin_page(
      frame,
      {kStanding, "Standing approvals",
       "An automation's ordinary replies can leave unasked, to the people whom you name.",
       table.empty() ? Html() : add},
      table.empty() ? nothing_yet("Every reply waits for you",
                                  "That is the safe way. Add a standing approval only for replies "
                                  "that you have come to approve unread.",
                                  add)
                    : table.draw());
}

Response new_standing_page(const Frame& frame, const FormState& state,
                           const std::vector<AutomationView>& automations) {
  const Page page{.place = kStanding,
                  .title = "New standing approval",
                  .lead =
                      "It holds only if the sender passed DMARC, the recipients could already "
                      "read all that the run read, and nothing on the card is unusual.",
                  .status = state.status()};
  if (automations.empty()) {
    return first_needs(frame, page, "Add an automation first",
                       "A standing approval covers the replies of one automation.",
                       "agents/automations/new", "New automation");
  }
  const Fields fields(state);
  const auto choices = mapped(automations, [](const auto& one) {
    return Choice{one.name, one.name,
                  one.opens.empty() ? "It reaches nothing beside mail." : join(one.opens, " ")};
  });
  const Html controls = together(
      {hidden_field("digest", "standing"), fields.radios({"automation", "Automation"}, choices),
       fields.input(
           {"recipients", "Recipients", "Addresses, or whole domains like *@example.org."}),
       side_by_side(fields.input({"per_day", "Replies a day, at most"}),
                    fields.input({"expires", "Expires after", "A year at most."})),
       fields.input({"delay", "Delay", "You can stop a reply for this long."}),
       fields.checkbox({"calendar", "Also if the run read my calendar",
                        "The recipients may then learn what it saw there."}),
       fields.checkbox({"services", "Also if the run called a service"}),
       fields.input({"password", "Your password", "", "password", "", "current-password"}),
       submit("Approve these replies", link_button(below(frame, kStanding), "Cancel"))});
  return admin_page(frame, page,
                    fields.form(frame, below(frame, kStanding) / "new", controls, "approve"));
}

}  // namespace postern::web
