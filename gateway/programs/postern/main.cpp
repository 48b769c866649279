// Reads the command line, runs the command, and turns its failure into an exit code.
#include <malloc.h>
#include <sys/stat.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <list>

#include "gateway/frontends/cli/reference.hpp"
#include "gateway/frontends/cli/terminal.hpp"
#include "gateway/programs/assistant/assistant.hpp"
#include "gateway/programs/postern/serve.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

std::string key_of(const Option& option) {
  std::string key(split(option.name, ',').front());
  key.erase(0, key.find_first_not_of('-'));
  std::ranges::replace(key, '-', '_');
  return key;
}

void declare(CLI::App& app, const Option& option, json::object& args) {
  const std::string name(option.name);
  const std::string help(option.help);
  const auto key = key_of(option);
  if (option.value.empty()) {
    app.add_flag_callback(name, [&args, key] { args[key] = true; }, help);
    return;
  }
  const bool repeated = option.use == Option::repeated;
  const auto store = [&args, key, name, repeated](const CLI::results_t& values) {
    if (!std::ranges::all_of(values, is_utf8)) {
      throw Usage(cat("The value of ", name, " is not UTF-8."));
    }
    args[key] = repeated ? json::value(to_array(values)) : json::value(values.front());
    return true;
  };
  auto* added = app.add_option(name, store, help)->type_name(std::string(option.value));
  added->required(option.use == Option::required);
  if (repeated) added->take_all();
}

// The innermost command that was named.
CLI::App& reached(CLI::App& app) {
  const auto named = app.get_subcommands();
  return named.empty() ? app : reached(*named.front());
}

std::string full_name(const CLI::App& app) {
  return app.get_parent() == nullptr ? "postern"
                                     : cat(full_name(*app.get_parent()), ' ', app.get_name());
}

// Never repeats a value, which may be a password.
std::string unknown_argument(CLI::App& app, const std::string& given) {
  Strings known;
  if (given.starts_with('-')) {
    for (const auto* option : app.get_options()) {
      for (const auto& name : option->get_lnames()) known.push_back("--" + name);
    }
    const auto name = given.substr(0, given.find('='));
    return cat("There is no option ", in_quotes(name), ". ", suggestion(name, known));
  }
  for (const auto* command : app.get_subcommands({})) known.push_back(command->get_name());
  if (known.empty()) return "There is one argument too many. A password is never an argument.";
  return cat("There is no command ", in_quotes(given), ". ", suggestion(given, known));
}

std::unique_ptr<OpenHome> open_gateway(const Home& home) {
  return std::make_unique<Gateway>(home, load_settings(home.settings_file()), system_time);
}

// In the order of the help.
std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const auto group :
       {serving_commands, setup_commands, account_commands, service_commands, upstream_commands,
        token_commands, action_commands, run_commands, automation_commands, assistant::commands,
        notice_commands, audit_commands, upkeep_commands, reference_commands}) {
    for (auto& command : group()) commands.push_back(std::move(command));
  }
  return commands;
}

int run(int argc, char** argv) {
  Context context{open_gateway, all_commands()};
  CLI::App root(std::string(kDescription), "postern");
  root.allow_extras();
  root.require_subcommand(0, 1);
  root.set_version_flag("--version", "postern " POSTERN_VERSION);
  root.footer("Start with `postern demo`. `postern COMMAND --help` says more about each command.");
  root.get_formatter()->column_width(28);
  root.get_formatter()->label("REQUIRED", "(needed)");
  const auto add_home = [&](CLI::App& app) {
    return app.add_option("--home", context.home)->type_name("DIR");
  };
  add_home(root)->description(std::string(kHome.help));

  std::list<std::pair<CLI::App*, Command>> commands;
  for (const auto& command : context.commands) {
    const auto words = split(command.name, ' ');
    auto* parent = words.size() == 1 ? &root : root.get_subcommand(std::string(words.front()));
    auto* app = parent->add_subcommand(std::string(words.back()), std::string(command.summary));
    app->footer(std::string(command.more));
    add_home(*app)->group("");
    for (const auto& option : command.options) declare(*app, option, context.args);
    commands.emplace_back(app, command);
  }

  auto* const end = argv + argc;
  auto* const dashes = std::find(argv, end, std::string_view("--"));
  try {
    std::string problem;
    try {
      root.parse(static_cast<int>(dashes - argv), argv);
    } catch (const CLI::Success& shown) {
      return root.exit(shown);
    } catch (const CLI::ParseError& error) {
      problem = cat(error.what(), '.');
    }
    auto& app = reached(root);
    // A misspelt option is the likelier cause of whatever else is wrong.
    if (const auto extra = root.remaining(true); !extra.empty()) {
      throw Usage(unknown_argument(app, extra.front()));
    }
    if (!problem.empty()) throw Usage(problem);
    for (const auto& [declared, command] : commands) {
      if (declared != &app || command.run == nullptr) continue;
      if (dashes != end) {
        if (!command.takes_command) throw Usage("This command takes nothing after --.");
        const Strings words(dashes + 1, end);
        if (!std::ranges::all_of(words, is_utf8)) throw Usage("The command after -- is not UTF-8.");
        context.args["command"] = to_array(words);
      }
      command.run(context);
      return context.exit_code;
    }
    tell(app.get_parent() == nullptr ? app.help() : app.help("postern"));
  } catch (const Usage& wrong) {
    tell(cat("postern: ", wrong.what(), "\nSee: ", full_name(reached(root)), " --help"));
  }
  return kWrongUsage;
}

}  // namespace

}  // namespace postern::cli

int main(int argc, char** argv) {
  ::umask(077);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // Each thread would otherwise keep a heap of its own, and the memory that it once needed.
  ::mallopt(M_ARENA_MAX, 2);
  // Merging the "fast" lists before each large block costs a call more than they save.
  ::mallopt(M_MXFAST, 0);
  // Left to itself, glibc raises these to the largest block that was freed, and then keeps as much.
  ::mallopt(M_MMAP_THRESHOLD, 2 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 8 << 20);
  try {
    return postern::cli::run(argc, argv);
  } catch (const postern::cli::OutputClosed&) {
    return postern::cli::kFailed;
  } catch (const std::exception& failure) {
    postern::cli::tell(postern::cat("postern: ", failure.what()));
    return postern::cli::kFailed;
  }
}
