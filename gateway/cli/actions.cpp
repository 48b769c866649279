// The commands by which the owner sees and decides what agents propose.
#include "gateway/cli/command.hpp"
#include "gateway/cli/terminal.hpp"

namespace postern::cli {
namespace {

void print_field(std::string_view label, std::string_view value) {
  constexpr std::size_t kMargin = 12;
  if (!value.empty()) print(cat(label, std::string(kMargin - label.size(), ' '), value));
}

// The address comes first, so that no name can pass for it.
std::string person_text(const json::object& person) {
  const auto name = text_at(person, "name");
  const auto remark = cell(person, "remark");
  return cat(cell(person, "address"), remark.empty() ? "" : cat(" (", remark, ")"),
             name.empty() ? "" : cat(", named ", one_line(to_text(json::value(name)))));
}

// Behind a bar, so that no line of it can pass for Postern's own.
void print_quoted(std::string_view text) {
  for (const auto line : split(text.substr(0, text.find_last_not_of('\n') + 1), '\n')) {
    print(cat("│ ", line));
  }
}

void print_mail(const json::object& action) {
  print_field("From", person_text(object_at(action, "from")));
  for (const std::string_view label : {"To", "Cc", "Bcc"}) {
    for (const auto& person : array_at(action, lower(label))) {
      print_field(label, person_text(person.as_object()));
    }
  }
  print_field("Subject", cell(action, "subject"));
  for (const auto& item : array_at(action, "attachments")) {
    const auto& file = item.as_object();
    print_field("Attachment", cat(cell(file, "size"), " bytes, ", cell(file, "content_type"), ", ",
                                  cell(file, "filename")));
  }
  for (const std::string_view label : {"Answers", "Forwards"}) {
    const auto& original = object_at(action, lower(label));
    for (const auto& sender : array_at(original, "from")) {
      print_field(label, cat(cell(sender.as_object(), "address"), ", ", cell(original, "date"),
                             ": ", cell(original, "subject")));
    }
  }
  print("");
  print_quoted(text_at(action, "text"));
}

void show(Context& context) {
  const auto action = context.call("actions.show");
  if (flag_at(context.args, "json")) return print_json(action);
  print_field("Action", cat(cell(action, "action_id"), ": ", cell(action, "kind"), ", ",
                            cell(action, "state")));
  print_field("Proposed", cat(cell(action, "created"), " by ", cell(action, "token"), " for ",
                              cell(action, "user")));
  print_field("Your note", cell(action, "note"));
  print_field("Problem", cell(action, "problem"));
  for (const auto& step : array_at(action, "steps")) {
    print_field("Step", cat(cell(step.as_object(), "name"), ": ", cell(step.as_object(), "state")));
  }
  for (const auto& warning : array_at(action, "warnings")) {
    const auto level = cell(warning.as_object(), "level");
    print_field(level == "danger"    ? "DANGER"
                : level == "caution" ? "Caution"
                                     : "Note",
                cell(warning.as_object(), "text"));
  }
  print("");
  if (action.contains("text")) print_mail(action);
  for (const auto& line : strings_at(action, "lines")) print(one_line(line));
  if (const auto reason = text_at(action, "reason"); !reason.empty()) {
    print("\nThe agent's reason, unverified:");
    print_quoted(reason);
  }
  print("");
  print_field("Digest", cell(action, "digest"));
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
