// The commands that set a home up: init and user.
#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

void init(Context& context) {
  const auto path = Home::locate(context.home);
  const bool made = Home::create(path);
  context.connect();
  print(path);
  tell(made ? "The home is ready. Next: postern user add NAME"
            : "This is a home already, and is left as it was.");
}

// A command that asks for a password first finds out whether it can work at all.
void ask_new_password(Context& context) {
  const Home home(Home::locate(context.home));
  context.args["password"] =
      read_secret(cat("Dashboard password for ", cell(context.args, "user")), Secret::fresh);
}

void user_add(Context& context) {
  ask_new_password(context);
  const auto name = cell(context.call("user.add"), "name");
  tell(cat("Added ", name, ". Next: postern account add NAME --user ", name, " …"));
}

void user_set(Context& context) {
  context.require_more_than({"user"});
  const auto user = context.call("user.set");
  tell(cat(cell(user, "name"), " works ", cell(user, "working_hours"), " in ",
           cell(user, "time_zone"), "."));
}

void user_passwd(Context& context) {
  ask_new_password(context);
  context.call("user.passwd");
  tell("The password is changed, and every dashboard session of this user has ended.");
}

void user_reset_passkeys(Context& context) {
  context.call("user.reset_passkeys");
  tell("This user's passkeys, recovery codes and sessions are gone. Their password approves.");
}

void user_list(Context& context) {
  print_list(context.args, context.call("user.list"),
             {"name", "admin", "paused", "time_zone", "working_hours"},
             "There is no user yet. Add one: postern user add NAME");
}

void user_remove(Context& context) {
  tell(cat("Removed ", cell(context.call("user.remove"), "name"),
           ", with their accounts, tokens and actions. No mail was deleted at any server."));
}

}  // namespace

std::vector<Command> setup_commands() {
  const Option user{"user", "NAME", "The name with which they log in", Option::required};
  const Option zone{"--time-zone,--timezone", "ZONE", "Such as Europe/Berlin"};
  const Option hours{"--working-hours", "HOURS", "Such as \"Mon-Fri 09:00-17:00\""};
  return {
      {"init", "Make the home and its key", {}, init},
      {"user", "People who log in to the dashboard"},
      {"user add",
       "Add a user; asks for their dashboard password",
       {user, {"--admin", "", "Mark them as an administrator"}, kPasswordStdin, zone, hours},
       user_add},
      {"user set", "Change a user's time zone or working hours", {user, zone, hours}, user_set},
      {"user passwd", "Give a user a new password", {user, kPasswordStdin}, user_passwd},
      {"user reset-passkeys",
       "Remove a user's passkeys and recovery codes, if all are lost",
       {user},
       user_reset_passkeys},
      {"user allow-local",
       "Print a code that lets a user add one local model or mail bridge in the dashboard",
       {user},
       [](Context& context) {
         print(cell(context.call("user.allow_local"), "code"));
         tell("It works once, within 15 minutes, for any address on this machine or its network.");
       }},
      {"user list", "List the users", {kJson}, user_list},
      {"user remove", "Remove a user and all that Postern holds for them", {user}, user_remove},
  };
}

}  // namespace postern::cli
