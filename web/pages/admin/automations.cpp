#include "web/pages/admin/automations.hpp"

#include "policy/values/unicode.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kStanding = "agents/standing";
constexpr std::size_t kMostOutput = 12'000;

Html state_of(std::string_view state) {
  constexpr std::array<std::array<std::string_view, 3>, 11> kStates{{
      {"active", "Active", "active"},
      {"failing", "Failing", "danger"},
      {"stopped", "Stopped", "quiet"},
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
             {"Accounts", isolated(join(view.accounts, ", "))},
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
      together({link_button(target("change"), "Change"),
                view.scheduled ? post_button(frame, target("try"), "Try it")
                               : link_button(target("try"), "Try it"),
                view.state == "paused" ? post_button(frame, target("resume"), "Resume")
                                       : post_button(frame, target("pause"), "Pause"),
                link_button(target("remove"), "Remove")});
  return admin_page(frame, {.place = kAutomations, .title = view.name, .action = buttons}, content);
}

Response trial_page(const Frame& frame, const TrialView& view) {
  const auto target = named(frame, "agents/automation/try", view.automation);
  const Fields fields(view.search);
  Table table("Mails", {"Mail", "Date", ""});
  for (const auto& [id, mail] : view.mails) {
    table.row({with_note(title_of(mail.subject), mail.from.address), short_time(frame, mail.date),
               post_button(frame, target.with_query("mail", id), "Try it")});
  }
  const Html search = html(
      R"(<form class="entry filters" role="search" action="{}">{}{}<button>Search</button></form>)",
      target, hidden_field("name", view.automation), fields.input({"q", "Words"}));
  const Html found = view.search.mistake.empty()
                         ? quiet_box("No recent mail like that would start it.")
                         : quiet_box(view.search.mistake);
  return admin_page(frame,
                    {.place = kAutomations,
                     .title = "Try " + view.automation,
                     .lead = "Choose a mail. You see what the agent proposes, and nothing is sent.",
                     .status = view.search.status()},
                    together({search, table.empty() ? found : table.draw()}));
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
  const auto target = [&](std::string_view verb) {
    return (below(frame, "agents/run") / verb).with_query("id", run.id);
  };
  const bool is_open = run.state == "waiting" || run.state == "running";
  return admin_page(
      frame,
      {.place = kAutomations,
       .title = cat(run.trial ? "A trial of " : "A run of ", run.automation),
       .action = is_open                  ? post_button(frame, target("stop"), "Stop")
                 : run.state == "skipped" ? Html()
                                          : post_button(frame, target("retry"), "Run again")},
      together(
          {summary,
           !is_open ? output_of(run)
           : run.due
               ? Html()
               : html(R"(<p data-progress="{}"><small>This page changes when it ends.</small></p>)",
                      target("progress"))}));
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
