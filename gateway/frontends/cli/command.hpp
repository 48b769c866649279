// A command is declared once. Its parsing and its help follow from that.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/frontends/control/client.hpp"
#include "policy/values/json.hpp"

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

struct Context {
  std::string home;  // As --home gave it.
  json::object args;
  int exit_code = 0;

  ControlClient connect() const { return ControlClient(Home::locate(home)); }
  json::object call(std::string_view command) const { return connect().call(command, args); }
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
  void (*run)(Context&) = nullptr;  // It fails by throwing.
  std::string_view more;            // The end of its help.
  // Takes another program's command line after `--`, as the list "command" in Context::args.
  bool takes_command = false;
};

constexpr Option kUser{"--user", "USER", "Whose it is; not needed where there is one user"};
constexpr Option kOnlyUser{"--user", "USER", "Only this user's"};
constexpr Option kJson{"--json", "", "Print JSON"};
constexpr Option kPasswordStdin{"--password-stdin", "",
                                "Read the password from the first line of standard input"};

std::vector<Command> serving_commands();
std::vector<Command> setup_commands();
std::vector<Command> account_commands();
std::vector<Command> token_commands();
std::vector<Command> action_commands();
std::vector<Command> audit_commands();
std::vector<Command> service_commands();
std::vector<Command> run_commands();
std::vector<Command> automation_commands();
std::vector<Command> notice_commands();
std::vector<Command> upkeep_commands();

}  // namespace postern::cli
