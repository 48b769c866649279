// A command is declared once. Its parsing and its help follow from that.
#pragma once

#include <stdexcept>

#include "connectors/oauth/loopback.hpp"
#include "gateway/frontends/control/client.hpp"

namespace postern::cli {

struct Option {
  enum Use { optional, required, repeated };
  // "--ca-file", whose value stands in Context::args under "ca_file", or "name" for an argument
  // without dashes. Other spellings may follow after commas.
  std::string_view name;
  std::string_view value;  // What the help calls its value. Empty for a flag.
  std::string_view help;
  Use use = optional;
};

// Arguments that do not go together. The exit code is 2.
class Usage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Command;

struct Context {
  OpenHome::Opener open;
  std::vector<Command> commands;  // All of them, in the order of the help.
  std::string home;               // As --home gave it.
  json::object args;
  int exit_code = 0;

  ControlClient connect() const { return {Home::locate(home), open}; }
  // The arguments for the gateway, which refuses any that it does not know. So this leaves out
  // --json, the flags that say where a secret comes from, and `own`, with spaces between the keys.
  json::object request(std::string_view own = "") const {
    json::object sent;
    for (const auto& given : args) {
      const std::string_view key = given.key();
      if (key != "json" && !key.ends_with("_stdin") && !contains(split(own, ' '), key))
        sent[key] = given.value();
    }
    return sent;
  }
  json::object call(std::string_view command, std::string_view own = "") const {
    return connect().call(command, request(own));
  }
  // For a command that changes what those arguments name.
  void require_more_than(const Strings& keys) const {
    for (const auto& given : args) {
      if (!contains(keys, std::string_view(given.key()))) return;
    }
    throw Usage("Say what to change.");
  }
};

struct Command {
  std::string_view name;  // Such as "user add". A group's own entry comes first, with no `run`.
  std::string_view summary;
  std::vector<Option> options;
  std::function<void(Context&)> run;  // It fails by throwing.
  std::string_view more;              // The end of its help.
  // Takes another program's command line after `--`, as the list "command" in Context::args.
  bool takes_command = false;
};

constexpr Option kUser{"--user", "USER", "Whose it is; not needed where there is one user"};
constexpr Option kOnlyUser{"--user", "USER", "Only this user's"};
constexpr Option kJson{"--json", "", "Print JSON"};
constexpr Option kCaFile{"--ca-file", "FILE",
                         "Trust these PEM certificates instead of the system's"};
constexpr Option kPasswordStdin{"--password-stdin", "",
                                "Read the password from the first line of standard input"};

// A command that prints the items of the gateway's `request` as a table of those members.
Command listing(std::string_view name, std::string_view summary, std::string_view request,
                const Strings& members, std::string_view none);

std::vector<Command> setup_commands();
std::vector<Command> account_commands();
std::vector<Command> token_commands();
std::vector<Command> action_commands();
std::vector<Command> audit_commands();
std::vector<Command> service_commands();
std::vector<Command> upstream_commands();
std::vector<Command> run_commands();
std::vector<Command> automation_commands();
std::vector<Command> notice_commands();
std::vector<Command> upkeep_commands();

// Tells the owner where to sign in, takes a pasted redirect from standard input, and waits until
// the account is stored. Gives the sign-in's last status, or throws its problem.
json::object follow_sign_in(ControlClient& home, json::object status);
// The same where this process itself takes the redirect. Gives what `finish` makes of it.
json::object await_redirect(connectors::oauth::Loopback& loopback, const std::string& url,
                            const std::function<json::object(const std::string&)>& finish);
// For the result of a command that removes what grants name.
void tell_dependents(const json::object& removed);

}  // namespace postern::cli
