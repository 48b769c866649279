// The commands by which the owner sees and decides what agents propose.
#include "gateway/cli/card.hpp"
#include "gateway/cli/command.hpp"
#include "gateway/cli/terminal.hpp"

namespace postern::cli {
namespace {

void show(Context& context) {
  const auto action = context.call("actions.show");
  if (flag_at(context.args, "json")) return print_json(action);
  print_action(action);
  if (text_at(action, "state") != "held") return;
  tell(cat("\nTo approve: postern actions approve ", cell(action, "action_id"), " --digest ",
           cell(action, "digest")));
}

void list(Context& context) {
  print_list(context.args, context.call("actions.list"),
             {"action_id", "state", "created", "user", "token", "recipients", "subject"},
             "There is no such action.");
}

void report(const ControlClient& home, const json::object& action) {
  print(cat(cell(action, "action_id"), ' ', cell(action, "state")));
  if (text_at(action, "state") != "approved") return;
  if (text_at(action, "kind") == "files") {
    return tell(cat("To write the files: postern actions apply ", cell(action, "action_id")));
  }
  if (home.agent_url().empty()) tell("It will be carried out once `postern serve` runs.");
  if (flag_at(action, "paused")) tell("Its owner is paused, so it waits for `postern resume`.");
}

void decide(const Context& context, std::string_view command) {
  auto home = context.connect();
  report(home, home.call(command, context.args));
}

void approve(Context& context) {
  const Home home(Home::locate(context.home));
  context.args["password"] = read_secret("Dashboard password of the action's owner");
  decide(context, "actions.approve");
}

void settle(Context& context) {
  if (flag_at(context.args, "sent") == flag_at(context.args, "not_sent")) {
    throw Usage("Give either --sent or --not-sent.");
  }
  decide(context, "actions.settle");
}

}  // namespace

std::vector<Command> action_commands() {
  const Option id{"id", "ID", "The action's id", Option::required};
  return {
      {"actions", "What agents have proposed, and your decisions"},
      {"actions list",
       "List the actions, oldest first",
       {{"--state", "STATE",
         "held, approved, sending, done, rejected, withdrawn, expired, failed or unknown"},
        kOnlyUser,
        kJson},
       list},
      {"actions show", "Show all of an action, with its warnings and digest", {id, kJson}, show},
      {"actions approve",
       "Approve exactly what `show` showed; asks for its owner's password",
       {id,
        {"--digest", "DIGEST", "From `actions show`", Option::required},
        {"--for", "SPAN", "For a permission request: hour (the default) or token"},
        kPasswordStdin},
       approve},
      {"actions reject",
       "Reject an action",
       {id, {"--note", "TEXT", "For the agent to read"}},
       [](Context& context) { decide(context, "actions.reject"); }},
      {"actions settle",
       "Say what became of an action whose outcome is unknown",
       {id, {"--sent", "", "It did leave"}, {"--not-sent", "", "It did not"}},
       settle,
       "Neither sends anything. Look in Sent at the provider, or ask a recipient."},
      {"actions undo",
       "Take back an agent's marks, flags or moves",
       {id},
       [](Context& context) { decide(context, "actions.undo"); }},
  };
}

}  // namespace postern::cli
