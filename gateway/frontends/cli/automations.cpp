// The commands that answer mail unattended: automation, standing and memory.
#include <thread>

#include "gateway/frontends/cli/sandbox_options.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

constexpr Seconds kUsualTime = std::chrono::minutes(10);

std::string indented(const Strings& lines) { return cat("  ", join(lines, "\n  ")); }

// Where there are several users, a suggested command fails without it.
std::string same_user(const Context& context) {
  return context.args.contains("user") ? " --user " + cell(context.args, "user") : "";
}

std::string what_it_opens(const json::object& automation) {
  const auto opens = strings_at(automation, "opens");
  if (opens.empty()) return "It reaches nothing else.";
  return "Whoever writes to you may steer their run, and so use or learn what it has besides:\n" +
         indented(opens);
}

Strings vendor_names(const Context& context) {
  Strings names;
  json::object whose;
  if (const auto user = optional_text(context.args, "user")) whose["user"] = *user;
  const auto listed = context.connect().call("model.list", whose);
  for (const auto& item : array_at(listed, "items")) {
    names.push_back(text_at(item.as_object(), "name"));
  }
  return names;
}

policy::Grant grant_for_automation(const json::object& args, const Strings& vendors) {
  auto grant = read_run_grant(args);
  if (grant.may_ask && args.contains("grant")) {
    throw invalid("An automation can never ask for more. Take may_ask out of the grant.");
  }
  for (const auto& table : grant.models) {
    if (contains(vendors, table.name)) continue;
    throw invalid(
        cat("There is no model ", in_quotes(table.name), ". ",
            vendors.empty() ? "See: postern model add --help" : suggestion(table.name, vendors)));
  }
  if (!names_expiry(args)) grant.expires.reset();
  return grant;
}

void add_automation(Context& context) {
  auto& args = context.args;
  const auto vendors = vendor_names(context);
  complete_for_assistant(args, vendors);
  const auto grant = grant_for_automation(args, vendors);
  args["sandbox"] = read_sandbox_options(context, {.time = kUsualTime}).to_json();
  args["grant"] = policy::to_json(grant);
  auto home = context.connect();
  const auto made = home.call(
      "automation.add",
      context.request(
          "instructions ready preset command model read env timeout memory disk processes"));
  const auto name = cell(made, "name");
  const bool is_scheduled = !cell(made, "at").empty();
  tell(cat("From now on, ", name, " starts sandboxed runs on: ", cell(made, "starts_on"), '\n',
           is_scheduled ? ""
                        : cat("It starts at most ", cell(made, "per_day"), " a day, and ",
                              cell(made, "per_sender"), " for one sender. More mail is put off.\n"),
           cell(made, "reads"), '\n', what_it_opens(made)));
  if (grant.expires) tell(cat("It expires at ", cell(made, "expires"), "."));
  if (home.agent_url().empty()) tell("Runs start only while `postern serve` runs.");
  tell(cat("To try it", is_scheduled ? "" : " on a past mail", ": postern automation test ", name,
           same_user(context)));
}

void set_automation(Context& context) {
  context.require_more_than({"name", "user"});
  if (const auto file = optional_text(context.args, "instructions")) {
    context.args["instructions"] = absolute_path(*file);
    read_instructions(*file);
  }
  const auto made = context.call("automation.set");
  tell(cat(cell(made, "name"), " now starts runs on: ", cell(made, "starts_on"), "\nIts accounts: ",
           cell(made, "accounts"), '\n', cell(made, "reads"), '\n', what_it_opens(made)));
}

void remove_automation(Context& context) {
  const auto done = context.call("automation.remove");
  tell(cat("Removed ", cell(done, "name"), ", and withdrew ",
           counted(integer_at(done, "actions").value_or(0), "waiting action"), "."));
}

void pause_automation(Context& context) {
  const auto name = cell(context.call("automation.pause"), "name");
  tell(cat("Paused: new mail starts no run until: postern automation resume ", name,
           same_user(context)));
}

void resume_automation(Context& context) {
  tell(cat("New mail starts runs of ", cell(context.call("automation.resume"), "name"), " again."));
}

void runs(Context& context) {
  print_list(context.args, context.call("automation.runs"),
             {"run_id", "automation", "state", "created", "sender", "action_ids", "why"},
             "No mail has passed an automation's filters yet.");
}

void print_run(const json::object& run) {
  constexpr std::pair<std::string_view, std::string_view> kLines[] = {
      {"Run:     ", "run_id"},     {"Of:      ", "automation"}, {"State:   ", "state"},
      {"Note:    ", "why"},        {"Mail:    ", "mail_id"},    {"From:    ", "sender"},
      {"Subject: ", "subject"},    {"Started: ", "started"},    {"Ended:   ", "ended"},
      {"Actions: ", "action_ids"}, {"Drafts:  ", "draft_ids"}};
  for (const auto& [label, key] : kLines) {
    if (const auto value = cell(run, key); !value.empty()) print(cat(label, value));
  }
  const auto output = text_at(run, "output");
  if (trim(output).empty()) return;
  // Boxed, since the agent could imitate the lines above.
  print("Its output:");
  for (const auto line : split(trim(output), '\n')) print(cat("  | ", line));
}

void show_output(Context& context) {
  const auto run = context.call("automation.run");
  flag_at(context.args, "json") ? print_json(run) : print_run(run);
}

void test_automation(Context& context) {
  auto home = context.connect();
  auto run = home.call("automation.test", context.request());
  const json::object which{{"id", text_at(run, "run_id")}};
  while (text_at(run, "ended").empty()) {
    show_progress(cat(cell(run, "state"), ": ", cell(run, "subject")));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    run = home.call("automation.run", which);
  }
  show_progress("");
  if (text_at(run, "state") != "done") context.exit_code = 1;
  if (flag_at(context.args, "json")) return print_json(run);
  print_run(run);
  for (const auto& id : strings_at(run, "action_ids")) {
    print("");
    print_action(home.call("actions.show", {{"id", id}}));
  }
  tell(cat("\nThis was a trial, and nothing was sent.",
           array_at(run, "draft_ids").empty() ? "" : " What it drafted is in your Drafts."));
}

void add_standing(Context& context) {
  const Home home(Home::locate(context.home));
  context.args["password"] = read_secret("Dashboard password of the automation's owner");
  const auto made = context.call("standing.add");
  print(cell(made, "id"));
  tell(cat("Until ", cell(made, "expires"), ", up to ", cell(made, "per_day"), " replies a day of ",
           cell(made, "automation"), " to ", cell(made, "recipients"), "\nleave without your ",
           "approval, each after ", cell(made, "delay"), " in which you can stop it.\n",
           what_it_opens(made), "\nTo end this: postern standing remove ", cell(made, "id")));
}

void remove_standing(Context& context) {
  tell(cat("Removed ", cell(context.call("standing.remove"), "id"),
           ". Replies that were waiting out its delay are held again."));
}

std::vector<Option> trigger_options() {
  return {
      {"--account", "NAME", "Only mail of this account"},
      {"--folder", "FOLDER", "Only mail in this folder; default INBOX", Option::repeated},
      {"--from,--sender", "PATTERN", "Only mail from this address or *@domain", Option::repeated},
      {"--subject", "TEXT", "Only mail whose subject has this text"},
      {"--context", "people|thread",
       "A run reads all that the people on its mail have seen (the default), or only its thread"},
      {"--bulk", "", "Also start on list mail and automatic mail"},
      {"--unanswered", "TIME",
       "Start instead when your mail has had no answer for so long, such as 3d"},
      {"--at", "TIMES", "Start instead at these times, such as \"Mon-Fri 07:30\""},
      {"--per-sender", "N", "At most this many runs for one sender in 24 hours; default 10"},
      {"--per-day", "N", "At most this many runs in 24 hours; default 50"}};
}

Command set_command(const Option& name) {
  std::vector<Option> options{
      name,
      kUser,
      {"--instructions", "FILE", "New instructions for the built-in assistant"},
      {"--model", "NAME:MODEL", "Its one model from now on"},
      {"--accounts", "NAME", "An account that it works in; repeat for each", Option::repeated},
      {"--no-bulk", "", "Start on no list mail and automatic mail"}};
  for (const auto& option : trigger_options()) options.push_back(option);
  return {"automation set", "Change it, keeping its runs, waiting actions and standing approvals",
          std::move(options), set_automation,
          "What is not given stays. An empty value, such as --subject '', removes a filter.\n"
          "`postern token update NAME` changes the rest of its grant."};
}

Command add_command(const Option& name) {
  std::vector<Option> options{
      name,
      kUser,
      {"--ready", "NAME", "Run the built-in assistant: answer, triage, follow-up or digest"},
      {"--instructions", "FILE", "Run the built-in assistant on these, or add them to --ready"},
      {"--preset", "PRESET", "read-only, draft-only, replies or assistant"},
      {"--grant", "FILE", "A grant in TOML, instead of a preset"}};
  for (const auto& option : trigger_options()) options.push_back(option);
  for (const auto& option : sandbox_options()) options.push_back(option);
  return {"automation add",
          "Start a sandboxed run for each new mail",
          std::move(options),
          add_automation,
          "A run reads its mail, whose id is in POSTERN_MESSAGE_ID, and the other mail that all\n"
          "on it have seen. It writes only to those people, and is ended after 10 minutes.\n"
          "Examples:\n"
          "  postern automation add answer --ready answer --model claude:MODEL\n"
          "  postern automation add inbox --instructions inbox.txt --model claude:MODEL\n"
          "  postern automation add desk --preset replies --from '*@example.org' \\\n"
          "    --read /opt/desk -- /opt/desk/answer",
          true};
}

}  // namespace

std::vector<Command> automation_commands() {
  const Option name{"name", "NAME", "The automation's name", Option::required};
  return {
      {"automation", "Answer new mail unattended, in the sandbox"},
      add_command(name),
      set_command(name),
      listing("automation list", "List the automations", "automation.list",
              {"name", "user", "state", "starts_on", "accounts", "runs_today", "problem"},
              "There is no automation yet. See: postern automation add --help"),
      {"automation test",
       "Try it on a past mail, and send nothing",
       {name,
        kUser,
        {"--mail", "ID", "The mail; default: the newest that passes its filters"},
        {"--search", "WORDS", "Or the newest of those that has these words"},
        kJson},
       test_automation,
       "It needs `postern serve`. What the run proposes is shown, and withdrawn."},
      {"automation runs",
       "List the runs and the skipped mail, the latest first",
       {{"name", "NAME", "Only this automation's"},
        kOnlyUser,
        {"--limit", "N", "Default 50"},
        kJson},
       runs},
      {"automation output",
       "Show one run, with what it printed",
       {{"id", "RUN", "From `automation runs`", Option::required}, kJson},
       show_output},
      {"automation stop",
       "Stop a run that waits or is under way",
       {{"id", "RUN", "From `automation runs`", Option::required}},
       [](Context& context) {
         context.call("automation.stop");
         tell("Stopped. What it has proposed stays in the queue.");
       }},
      {"automation retry",
       "Start a run again, and print the new run's id",
       {{"id", "RUN", "From `automation runs`", Option::required}},
       [](Context& context) { print(cell(context.call("automation.retry"), "run_id")); }},
      {"automation pause", "Skip new mail, until resumed", {name, kUser}, pause_automation},
      {"automation resume", "Start runs for new mail again", {name, kUser}, resume_automation},
      {"automation remove",
       "Remove it, end its runs, and withdraw its waiting actions",
       {name, kUser},
       remove_automation},
      {"memory", "What agents are told of you"},
      {"memory add",
       "Add a sentence, for those to whom it may be repeated",
       {{"text", "TEXT", "Such as \"I keep Fridays free of meetings.\"", Option::required},
        {"--for", "AUDIENCE", "everyone, *@DOMAIN or an address", Option::required},
        kUser},
       [](Context& context) { print(cell(context.call("memory.add"), "id")); }},
      listing("memory list", "List the memories", "memory.list", {"id", "user", "for", "text"},
              "There is no memory yet. See: postern memory add --help"),
      {"memory remove",
       "Remove a memory",
       {{"id", "ID", "From `memory list`", Option::required}, kOnlyUser},
       [](Context& context) {
         tell(cat("Removed ", cell(context.call("memory.remove"), "id"), "."));
       }},
      {"memory study",
       "Have the assistant read your sent mail, and propose a description of your style",
       {{"automation", "AUTOMATION", "Whose model does it; default: the first that can"}, kUser},
       [](Context& context) {
         print(cell(context.call("memory.study"), "run_id"));
         tell("While `postern serve` runs, its proposal comes to Agents, Memory in the dashboard.");
       }},
      {"standing", "Let some replies of an automation leave without your approval"},
      {"standing add",
       "Write a standing approval; asks for your password",
       {{"automation", "AUTOMATION", "Whose replies it approves", Option::required},
        kUser,
        {"--recipients,--to", "PATTERN", "An address or *@domain; repeat for more",
         Option::repeated},
        {"--expires", "TIME", "Default 30d; a year at most"},
        {"--per-day", "N", "At most this many replies in 24 hours; default 10"},
        {"--delay", "TIME", "How long you can stop each reply; default 5m"},
        {"--release", "SOURCE", "Also if the run used your `calendar` or your `services`",
         Option::repeated},
        kPasswordStdin},
       add_standing,
       "It releases a reply only if the sender passed DMARC, the sender and all recipients are\n"
       "named, the recipients were on all the mail that the run could read, and the card has no\n"
       "warning. The reply is marked as automatic. Any other is held as ever."},
      listing("standing list", "List the standing approvals", "standing.list",
              {"id", "automation", "user", "state", "recipients", "per_day", "delay", "expires"},
              "There is no standing approval, so every reply waits for you."),
      {"standing remove",
       "End a standing approval",
       {{"id", "ID", "From `standing list`", Option::required}, kOnlyUser},
       remove_standing},
  };
}

}  // namespace postern::cli
