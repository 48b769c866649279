// The commands by which the owner sees and decides what agents propose.
#include "gateway/frontends/cli/gateway_client.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

void show_action(Context& context) {
  const auto action = GatewayClient(context).call("actions.show", context.request());
  if (flag_at(context.args, "json")) return print_json(action);
  print_action(action);
  if (text_at(action, "state") != "held") return;
  if (text_at(action, "kind") == "question")
    return tell(cat("\nTo answer: postern actions answer ", cell(action, "action_id"),
                    " --text TEXT", user_option(context)));
  tell(cat("\nTo approve: postern actions approve ", cell(action, "action_id"), " --digest ",
           cell(action, "digest"), user_option(context)));
}

void list_actions(Context& context) {
  print_list(context.args, GatewayClient(context).call("actions.list", context.request()),
             {"action_id", "state", "created", "user", "token", "recipients", "subject"},
             "There is no such action.");
}

void report(const Context& context, const json::object& action) {
  print(cat(cell(action, "action_id"), ' ', cell(action, "state")));
  if (text_at(action, "state") != "approved") return;
  if (flag_at(action, "run_by_owner")) {
    return tell(cat("To write the files: postern actions apply ", cell(action, "action_id"),
                    user_option(context)));
  }
  if (!optional_flag(action, "served").value_or(true))
    tell("It will be carried out once `postern serve` runs.");
  if (flag_at(action, "paused")) tell("Its owner is paused, so it waits for `postern resume`.");
}

void decide(const Context& context, std::string_view command) {
  report(context, GatewayClient(context).call(command, context.request("not_sent")));
}

void approve(Context& context) {
  GatewayClient gateway(context);
  context.args["password"] = gateway.password();
  report(context, gateway.call("actions.approve", context.request()));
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
       list_actions},
      {"actions show",
       "Show all of an action, with its warnings and digest",
       {id, kServiceUser, kJson},
       show_action},
      {"actions approve",
       "Approve exactly what `show` showed; asks for its owner's password",
       {id,
        {"--digest", "DIGEST", "From `actions show`", Option::required},
        {"--for", "SPAN", "For a permission request: hour (the default) or token"},
        kServiceUser,
        kPasswordStdin},
       approve},
      {"actions reject",
       "Reject an action",
       {id, {"--note", "TEXT", "For the agent to read"}, kServiceUser},
       [](Context& context) { decide(context, "actions.reject"); }},
      {"actions redo",
       "Reject what an automation proposed, and start its run again with your note",
       {id, {"--note", "TEXT", "What to do differently", Option::required}, kServiceUser},
       [](Context& context) {
         print(cell(GatewayClient(context).call("actions.redo", context.request()), "run_id"));
         tell("Rejected. What that run proposes takes its place in the queue.");
       }},
      {"actions answer",
       "Answer an agent's question",
       {id,
        {"--text", "TEXT", "One of its choices, or your own words", Option::required},
        kServiceUser},
       [](Context& context) { decide(context, "actions.answer"); }},
      {"actions retry",
       "Hold a failed or expired action again, and print its id",
       {id, kServiceUser},
       [](Context& context) {
         print(cell(GatewayClient(context).call("actions.retry", context.request()), "action_id"));
         tell("It waits for your approval again.");
       },
       "The steps that have happened are not repeated."},
      {"actions dismiss",
       "Take a message, or an action that went wrong, out of the queue",
       {id, kServiceUser},
       [](Context& context) { decide(context, "actions.dismiss"); }},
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
