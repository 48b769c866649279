// The commands that look after a home: backup, restore, key and doctor.
#include <thread>

#include "gateway/features/upkeep/backup.hpp"
#include "gateway/features/upkeep/doctor.hpp"
#include "gateway/frontends/cli/command.hpp"
#include "gateway/frontends/cli/reach.hpp"
#include "gateway/frontends/cli/terminal.hpp"
#include "gateway/frontends/control/listeners.hpp"

namespace postern::cli {
namespace {

void record_backup(const Context& context) {
  auto home = context.connect();
  try {
    home.call("backup.note");
  } catch (const std::exception& failure) {
    // On a full disk, a backup matters more than its record.
    tell(cat("postern: The audit log has no entry for this backup. ", failure.what()));
  }
}

// Never empty, which would stand for none.
std::string new_passphrase() {
  constexpr std::string_view kOrNone = " For a backup that anyone can read, pass --no-passphrase.";
  std::string passphrase;
  try {
    passphrase = read_secret("Passphrase for the backup", Secret::fresh);
  } catch (const Error& error) {
    throw invalid(cat("A backup needs a passphrase. ", error.what(), kOrNone));
  }
  if (trim(passphrase).empty()) {
    throw invalid(cat("The passphrase is empty, so no backup was made.", kOrNone));
  }
  return passphrase;
}

void backup(Context& context) {
  const bool in_clear = flag_at(context.args, "no_passphrase");
  if (in_clear && flag_at(context.args, "passphrase")) {
    throw Usage("Give either --passphrase or --no-passphrase.");
  }
  const Home home(Home::locate(context.home));
  const auto file = absolute_path(text_at(context.args, "file"));
  if (exists(file) && !flag_at(context.args, "force")) {
    throw Error(Code::conflict,
                cat(file, " exists already. Choose another name, or pass --force."));
  }
  if (file.starts_with(home.path() + '/')) {
    throw invalid("A backup inside the home would be lost with it. Name a file elsewhere.");
  }
  context.connect();  // A home that cannot be opened is reported before anything is typed.
  const auto passphrase = in_clear ? "" : new_passphrase();
  record_backup(context);
  upkeep::write_backup(home, file, passphrase);
  print(file);
  tell(in_clear ? "It holds the key, so whoever can read it has every stored password. "
                  "Keep it private."
                : "Nobody can restore it without the passphrase, so keep that somewhere safe.");
}

void restore(Context& context) {
  const auto folder = Home::locate(context.home);
  bool asked = false;
  const auto ask = [&asked] {
    asked = true;
    return read_secret("The backup's passphrase");
  };
  const auto restored = upkeep::restore_backup(text_at(context.args, "file"), folder, ask,
                                               flag_at(context.args, "passphrase"));
  print(folder);
  tell(cat("Restored the backup of ", rfc3339(restored.made),
           ". Mail is fetched again by `postern serve`."));
  if (!asked)
    tell("It had no passphrase. If yours had one, this file is another: do not serve it.");
  if (restored.kept_settings) tell("The folder's own settings.toml stays.");
  if (restored.unknown > 0) {
    tell(cat(counted(restored.unknown, "action"),
             " had not ended, and may have left since. Each waits as ",
             "`unknown` for its owner's word."));
  }
  if (restored.users.empty()) return;
  tell(cat("Tokens, passwords and passkeys are as they were then, revoked ones included. So every ",
           "user is paused until they have looked over theirs, in the dashboard or with:\n",
           "  postern token list --user USER\n  postern resume --user USER"));
}

// Gives the instance of `serve` that will do it, or nothing if it is done.
std::optional<std::string> begin_rotation(const Context& context) {
  auto home = context.connect();
  if (auto* gateway = home.held()) {
    gateway->rotate_key();
    return std::nullopt;
  }
  home.call("key.rotate");
  return home.instance();
}

void rotate(Context& context) {
  const Home home(Home::locate(context.home));
  const auto key = [&] { return read_key(home, home.key_file()); };
  const auto before = key();
  if (const auto instance = begin_rotation(context)) {
    while (context.connect().instance() == *instance) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
  if (key() == before) throw invalid("The key is as it was. The log of `serve` says why.");
  print(Keys(key()).id);
  tell(
      "That is the new key's id, and every dashboard session has ended. Earlier backups still "
      "hold\n"
      "the old key and the passwords of their day, so make a new one.");
}

json::array examine(const Context& context) {
  json::array all;
  upkeep::Findings findings;
  std::string_view check = "home";
  try {
    const Home home(Home::locate(context.home));
    upkeep::check_folder(home, findings);
    check = "settings";
    planned_agent_url(home, load_settings(home.settings_file()));
    findings.fine(check, "They can be served.");
    check = "database";
    auto holder = context.connect();
    const auto state = holder.call("doctor");
    all = std::exchange(findings, {}).to_json();
    for (const auto& item : array_at(state, "items")) all.push_back(item);
    const bool served = !holder.agent_url().empty();
    if (served) {
      findings.fine("serving", cat("Agents reach it at ", holder.agent_url(), '.'));
      check_public_urls(load_settings(home.settings_file()), findings);
    } else {
      findings.warn("serving", "Nothing serves this home.", "Start it: postern serve");
    }
    upkeep::check_parsers(findings);
    upkeep::check_sandbox(home, served, findings);
  } catch (const sql::Failure& fault) {
    findings.fail(check, fault.what(), "Keep a copy of the home, and restore the latest backup.");
  } catch (const Error& error) {
    findings.fail(check, error.what());
  }
  for (const auto& item : findings.to_json()) all.push_back(item);
  return all;
}

void doctor(Context& context) {
  const auto findings = examine(context);
  const auto padded = [](std::string text) { return text.append(12 - text.size(), ' '); };
  const bool as_json = flag_at(context.args, "json");
  if (as_json) print_json(findings);
  for (const auto& item : findings) {
    const auto& finding = item.as_object();
    if (text_at(finding, "state") == "failed") context.exit_code = 1;
    if (as_json) continue;
    print(
        cat(padded(cell(finding, "state")), padded(cell(finding, "check")), cell(finding, "text")));
    if (const auto remedy = cell(finding, "remedy"); !remedy.empty())
      print(std::string(24, ' ') + remedy);
  }
}

}  // namespace

std::vector<Command> upkeep_commands() {
  return {
      {"backup",
       "Write the state, its key and the settings to one encrypted file",
       {{"file", "FILE", "The file to make", Option::required},
        {"--passphrase,--passphrase-stdin", "",
         "The default: ask for one, or read the first line of standard input"},
        {"--no-passphrase", "", "Leave it unencrypted, with every stored password in it"},
        {"--force", "", "Replace the file if it exists"}},
       backup,
       "It works while `serve` runs. Mail stays out, since it is fetched again."},
      {"restore",
       "Make a new home from a backup, with every user paused",
       {{"file", "FILE", "From `postern backup`", Option::required},
        {"--passphrase,--passphrase-stdin", "",
         "Refuse a file without one. It asks anyway if there is one"}},
       restore,
       "Actions that had not ended become `unknown`, sessions end, and automations start from "
       "now."},
      {"key", "The key that protects the stored credentials and the audit log"},
      {"key rotate",
       "Replace the home's key",
       {},
       rotate,
       "A running `serve` lets its sends finish, does it, and serves again. Tokens, mail ids and\n"
       "passkeys stay valid. Dashboard sessions and sandboxed runs end."},
      {"doctor",
       "Check the home, database, accounts, clock and sandbox, and say what to do",
       {kJson},
       doctor,
       "It logs in to every account, calls Postern by its public URLs, and sends nothing. It "
       "exits\n"
       "with 1 if a check failed."},
  };
}

}  // namespace postern::cli
