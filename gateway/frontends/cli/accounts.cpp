// The commands about accounts: account and sync.
#include <thread>

#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/terminal.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

constexpr std::string_view kOwnKeys = "ca_file signature_file html_signature_file new_password yes";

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
    args["ca_pem"] = path->empty() ? "" : read_certificates(*path);
  }
  for (const std::string key : {"signature", "html_signature"}) {
    const auto path = optional_text(args, key + "_file");
    if (!path) continue;
    const auto signature = path->empty() ? "" : read_file(*path, std::size_t{64} << 10);
    if (!is_utf8(signature)) throw invalid(cat(*path, " is not UTF-8. Save it as that."));
    args[key] = signature;
  }
  if (needs_password) args["password"] = read_secret("Mail password (often an app password)");
}

// Shows the servers before anything is sent to them, and makes them the command's arguments.
void find_servers(Context& context) {
  auto& args = context.args;
  const auto found = context.call("account.find", kOwnKeys);
  const auto source = cell(found, "source");
  const auto title = cell(found, "title");
  tell(cat(source.empty()
               ? "These are the servers of " + title
               : cat("By ", source, ", the servers are", title.empty() ? "" : " those of ", title),
           ':'));
  for (const auto* key : {"graph", "imap", "smtp", "caldav", "login"}) {
    const auto value = cell(found, key);
    if (value.empty() || (flag_at(args, "no_calendar") && key == std::string_view("caldav")))
      continue;
    tell(cat("  ", key, std::string(8 - std::string_view(key).size(), ' '), value));
    if (title.empty()) args.emplace(key, value);
  }
  if (!title.empty()) args["provider"] = text_at(found, "provider");
  const bool has_oauth = found.contains("console_url");
  if (args.contains("client_id")) {
    if (!has_oauth) throw Usage("This provider has no OAuth sign-in. Leave out --client-id.");
    if (flag_at(found, "needs_secret")) args["secret_stdin"] = true;
    return;
  }
  const auto help = cell(found, "password_help");
  const auto how = cat("Register an OAuth client of your own at ", cell(found, "console_url"),
                       ", and give its id with --client-id.");
  if (has_oauth && help.empty()) throw Usage(cat(title, " takes no password. ", how));
  tell(help.empty() ? "Many providers need an app password, from the account's security settings."
                    : help);
  if (has_oauth) tell("Or sign in instead, with your calendars too. " + how);
  if (source.empty() || flag_at(args, "yes")) return;
  if (!is_typed()) {
    throw Usage(
        "No password was sent, since nobody has looked at these servers. If they are right, add "
        "--yes.");
  }
  tell("If these are not your provider's servers, stop with Ctrl-C.");
}

json::object sign_in(Context& context) {
  if (flag_at(context.args, "secret_stdin"))
    context.args["client_secret"] = read_secret("Client secret");
  auto home = context.connect();
  home.share();
  return follow_sign_in(home, home.call("account.sign_in", context.request(kOwnKeys)));
}

void account_add(Context& context) {
  auto& args = context.args;
  const bool is_given = args.contains("maildir") || args.contains("imap") || args.contains("smtp");
  if (is_given && !args.contains("maildir") && !(args.contains("imap") && args.contains("smtp"))) {
    throw Usage(
        "Give --imap URL and --smtp URL, or --maildir DIR, or neither to have the servers found.");
  }
  for (const auto* key : {"provider", "via", "client_id"}) {
    if (is_given && args.contains(key)) {
      throw Usage(
          "--provider, --via and --client-id choose the servers, so give no --imap, --smtp or "
          "--maildir.");
    }
  }
  const bool by_oauth = args.contains("client_id");
  if (!by_oauth && (args.contains("tenant") || args.contains("device_code"))) {
    throw Usage("--tenant and --device-code need --client-id.");
  }
  if (!is_given) find_servers(context);
  gather_account(context, !by_oauth && (!args.contains("maildir") || args.contains("smtp") ||
                                        args.contains("caldav")));
  const auto account = by_oauth ? sign_in(context) : context.call("account.add", kOwnKeys);
  tell(cat("Added ", cell(account, "name"), ". Next: postern connect CLIENT --user ",
           cell(account, "user")));
}

void account_sign_in(Context& context) {
  tell(cat("Signed in to ", cell(sign_in(context), "name"),
           ". What was approved meanwhile now leaves."));
}

void account_set(Context& context) {
  context.require_more_than({"name", "user"});
  gather_account(context,
                 flag_at(context.args, "password_stdin") || flag_at(context.args, "new_password"));
  tell(cat("Changed ", cell(context.call("account.set", kOwnKeys), "name"), "."));
}

void account_remove(Context& context) {
  const auto removed = context.call("account.remove");
  const bool erased = flag_at(context.args, "erase_history");
  tell(cat("Removed ", cell(removed, "name"), ", with its password and mirror. Its History was ",
           erased ? "erased" : "kept", ". No mail was deleted at its server."));
  if (const auto users = strings_at(removed, "dependents"); !users.empty()) {
    tell(cat(
        "These tokens and automations have lost it, and will not get a new account of that name: ",
        join(users, ", "), "."));
  }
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
    std::this_thread::sleep_for(std::chrono::milliseconds(std::min(5 * round, 20)));
  }
}

void sync(Context& context) {
  auto home = context.connect();
  home.share();
  const auto result = follow_sync(home, context.request());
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

std::vector<Option> with_sign_in_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"--client-id", "ID", "Sign in by OAuth, with this client of your own"},
       {"--secret-stdin", "", "Read the client's secret from the first line of standard input"},
       {"--tenant", "ID", "Microsoft: the organisation, for an app that serves only it"},
       {"--device-code", "", "Microsoft: sign in by entering a code on any device"},
       {"--via", "API", "Microsoft: graph (the default), or imap for mail alone"},
       {"--no-calendar", "", "Leave out the provider's calendars"}});
  return options;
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
      kCaFile,
      kPasswordStdin,
      {"--display-name", "TEXT", "The sender's name on outgoing mail"},
      {"--signature", "TEXT", "Put under every outgoing mail"},
      {"--signature-file", "FILE", "The same, from a file"},
      {"--html-signature-file", "FILE", "A signature in HTML. Its words become the plain one"},
      {"--alias", "ADDRESS", "Another address of the owner's; repeat for more", Option::repeated},
      {"--history", "DURATION", "How far back the mirror goes, such as 2y; default: all"},
      {"--folder", "ROLE=NAME", "The folder for Sent, Drafts, Archive, Junk or Trash",
       Option::repeated},
      {"--auth-server", "ID", "The id in your server's Authentication-Results headers"},
      {"--sent-copy", "WHO", "Who files sent mail in Sent: postern or server"}};
  if (!adding) {
    options.push_back({"--new-password", "", "Ask for the account's new password"});
    return options;
  }
  options.push_back(
      {"--provider", "NAME", "gmail, outlook, microsoft365, icloud, fastmail, yahoo or proton"});
  options.push_back({"--yes", "", "Send a piped password to the servers that were found"});
  return with_sign_in_options(std::move(options));
}

}  // namespace

std::vector<Command> account_commands() {
  return {
      {"account", "Accounts, for mail and calendars"},
      {"account add", "Find an account's servers, try its login, then store it",
       account_options(true), account_add,
       "Examples:\n"
       "  postern account add home --address ada@fastmail.com\n"
       "  postern account add home --address ada@gmail.com --client-id ID\n"
       "  postern account add work --address ada@example.org \\\n"
       "      --imap imaps://imap.example.org --smtp smtps://smtp.example.org\n"
       "  postern account add local --address ada@example.org --maildir ~/Maildir\n"
       "Without --smtp, a Maildir account only files what is approved in Sent."},
      {"account set", "Change an account; its mirror is kept", account_options(false), account_set,
       "An empty value (--signature '') clears a setting. --alias replaces all aliases."},
      {"account sign-in", "Sign in again to an account at Google or Microsoft",
       with_sign_in_options({{"name", "NAME", "The account", Option::required},
                             kUser,
                             {"--calendar", "", "Add the provider's calendars"}}),
       account_sign_in, "It uses the same client as before, unless you give another."},
      listing("account list", "List the accounts", "account.list",
              {"name", "user", "address", "messages", "events", "synced", "problem"},
              "There is no account yet. See: postern account add --help"),
      {"account remove",
       "Forget an account, its password and its mirror",
       {{"name", "NAME", "The account", Option::required},
        {"--erase-history", "", "Also erase what its actions held"},
        kUser},
       account_remove},
      {"sync", "Bring the mirror up to date, then exit", {kOnlyUser, kJson}, sync},
  };
}

}  // namespace postern::cli
