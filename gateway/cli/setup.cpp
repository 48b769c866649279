// The commands that set a home up: init, user, account and sync.
#include <thread>

#include "gateway/cli/command.hpp"
#include "gateway/cli/terminal.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

constexpr std::size_t kShortPassword = 10;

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
  const auto password =
      read_secret(cat("Dashboard password for ", cell(context.args, "user")), Secret::fresh);
  if (password.size() < kShortPassword) {
    tell("That password is short. It is all that guards approval, so consider a longer one.");
  }
  context.args["password"] = password;
}

void require_a_change(const Context& context, const Strings& not_changes) {
  for (const auto& given : context.args) {
    if (!contains(not_changes, std::string_view(given.key()))) return;
  }
  throw Usage("Say what to change.");
}

void user_add(Context& context) {
  ask_new_password(context);
  const auto name = cell(context.call("user.add"), "name");
  tell(cat("Added ", name, ". Next: postern account add NAME --user ", name, " …"));
}

void user_set(Context& context) {
  require_a_change(context, {"user"});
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

// The gateway may run in another folder, so files are read here.
void gather_account(Context& context, bool needs_password) {
  auto& args = context.args;
  const Home home(Home::locate(context.home));
  if (args.contains("imap") && args.contains("maildir")) {
    throw Usage("Give --imap or --maildir, not both.");
  }
  if (args.contains("caldav") && args.contains("ics")) {
    throw Usage("Give --caldav or --ics, not both.");
  }
  if (const auto path = text_at(args, "ics"); !path.empty()) args["ics"] = absolute_path(path);
  if (const auto path = optional_text(args, "maildir")) args["maildir"] = absolute_path(*path);
  if (const auto path = optional_text(args, "ca_file")) {
    const auto pem = path->empty() ? "" : repair_utf8(read_file(*path));
    if (!path->empty() && pem.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
      throw invalid(cat(*path, " holds no certificate. --ca-file takes a file in PEM form."));
    }
    args["ca_pem"] = pem;
  }
  if (const auto path = optional_text(args, "signature_file")) {
    const auto signature = read_file(*path, std::size_t{64} << 10);
    if (!is_utf8(signature)) throw invalid(cat(*path, " is not UTF-8. Save it as that."));
    args["signature"] = signature;
  }
  if (needs_password) args["password"] = read_secret("Mail password (often an app password)");
}

void account_add(Context& context) {
  const auto& args = context.args;
  if (!args.contains("maildir") && !(args.contains("imap") && args.contains("smtp"))) {
    throw Usage("Give --imap URL and --smtp URL, or --maildir DIR.");
  }
  gather_account(context,
                 args.contains("imap") || args.contains("smtp") || args.contains("caldav"));
  const auto account = context.call("account.add");
  tell(cat("Added ", cell(account, "name"), ". Next: postern token create NAME --user ",
           cell(account, "user"), " --preset replies"));
}

void account_set(Context& context) {
  require_a_change(context, {"name", "user"});
  gather_account(context,
                 flag_at(context.args, "password_stdin") || flag_at(context.args, "new_password"));
  tell(cat("Changed ", cell(context.call("account.set"), "name"), "."));
}

void account_list(Context& context) {
  print_list(context.args, context.call("account.list"),
             {"name", "user", "address", "messages", "events", "synced", "problem"},
             "There is no account yet. See: postern account add --help");
}

void account_remove(Context& context) {
  tell(cat("Removed ", cell(context.call("account.remove"), "name"),
           ", with its password and mirror. No mail was deleted at its server."));
}

std::string progress_bar(std::int64_t done, std::int64_t total) {
  constexpr std::int64_t kWidth = 30;
  if (total == 0) return "Looking for changes…";
  const auto full = static_cast<std::size_t>(std::min(done, total) * kWidth / total);
  return cat('[', std::string(full, '#'), std::string(kWidth - full, '.'), "] ", done, " of ",
             counted(total, "message"));
}

// The accounts, once each has ended a pass that began after this call.
json::object follow_sync(ControlClient& home, json::object args) {
  for (int round = 1;; ++round) {
    auto result = home.call("sync", args);
    auto& waits = args["waits"].emplace_object();
    std::int64_t done = 0;
    std::int64_t total = 0;
    bool ended = true;
    for (auto& item : result["items"].as_array()) {
      auto& account = item.as_object();
      waits[text_at(account, "key")] = account["wait"];
      done += integer_at(account, "done").value_or(0);
      total += integer_at(account, "total").value_or(0);
      ended = ended && flag_at(account, "ended");
      for (const auto* key : {"key", "wait", "done", "total", "ended"}) account.erase(key);
    }
    show_progress(ended ? "" : progress_bar(done, total));
    if (ended) return result;
    std::this_thread::sleep_for(std::chrono::milliseconds(std::min(5 * round, 100)));
  }
}

void sync(Context& context) {
  auto home = context.connect();
  home.share();
  const auto result = follow_sync(home, context.args);
  print_list(context.args, result, {"name", "user", "messages", "events"},
             "There is no account to sync. See: postern account add --help");
  Strings problems;
  for (const auto& item : array_at(result, "items")) {
    const auto& account = item.as_object();
    if (text_at(account, "problem").empty()) continue;
    problems.push_back(
        cat(cell(account, "name"), " is not up to date. ", cell(account, "problem")));
  }
  if (!problems.empty()) throw Error(Code::upstream, join(problems, "\n"));
}

std::vector<Option> account_options(bool adding) {
  std::vector<Option> options{
      {"name", "NAME", "What grants and agents call the account", Option::required},
      kUser,
      {"--address", "ADDRESS", "Its mail address", adding ? Option::required : Option::optional},
      {"--imap", "URL", "imaps://HOST[:PORT], or imap://… for STARTTLS"},
      {"--smtp", "URL", "smtps://HOST[:PORT], or smtp://… for STARTTLS"},
      {"--maildir", "DIR", "A local Maildir instead of IMAP"},
      {"--caldav", "URL", "The CalDAV server of its calendars, https://HOST[/PATH]"},
      {"--ics", "DIR", "A local folder of .ics files instead of CalDAV"},
      {"--default-calendar", "NAME", "Where new events go; default: the first"},
      {"--login", "LOGIN", "The login name, if it is not the address"},
      {"--ca-file", "FILE", "Trust these PEM certificates instead of the system's"},
      kPasswordStdin,
      {"--display-name", "TEXT", "The sender's name on outgoing mail"},
      {"--signature", "TEXT", "Put under every outgoing mail"},
      {"--signature-file", "FILE", "The same, from a file"},
      {"--alias", "ADDRESS", "Another address of the owner's; repeat for more", Option::repeated},
      {"--history", "DURATION", "How far back the mirror goes, such as 2y; default: all"},
      {"--folder", "ROLE=NAME", "The folder for Sent, Drafts, Archive, Junk or Trash",
       Option::repeated},
      {"--sent-copy", "WHO", "Who files sent mail in Sent: postern or server"}};
  if (!adding) options.push_back({"--new-password", "", "Ask for the account's new password"});
  return options;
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
      {"user list", "List the users", {kJson}, user_list},
      {"user remove", "Remove a user and all that Postern holds for them", {user}, user_remove},
      {"account", "Accounts, for mail and calendars"},
      {"account add", "Try an account's login, then store it", account_options(true), account_add,
       "Examples:\n"
       "  postern account add work --address ada@example.org \\\n"
       "      --imap imaps://imap.example.org --smtp smtps://smtp.example.org\n"
       "  postern account add local --address ada@example.org --maildir ~/Maildir\n"
       "Without --smtp, a Maildir account only files what is approved in Sent."},
      {"account set", "Change an account; its mirror is kept", account_options(false), account_set,
       "An empty value (--signature '') clears a setting. --alias replaces all aliases."},
      {"account list", "List the accounts", {kOnlyUser, kJson}, account_list},
      {"account remove",
       "Forget an account, its password and its mirror",
       {{"name", "NAME", "The account", Option::required}, kUser},
       account_remove},
      {"sync", "Bring the mirror up to date, then exit", {kOnlyUser, kJson}, sync},
  };
}

}  // namespace postern::cli
