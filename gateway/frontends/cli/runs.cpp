// The commands that run an agent in the sandbox, and write what it changed once that is approved.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "gateway/base/crypto.hpp"
#include "gateway/features/runs/sandbox/layout.hpp"
#include "gateway/features/runs/sandbox/workdir.hpp"
#include "gateway/frontends/cli/gateway_client.hpp"
#include "gateway/frontends/cli/sandbox_options.hpp"
#include "gateway/frontends/cli/terminal.hpp"

namespace postern::cli {
namespace {

using sandbox::ChangeSet;

// A token that lives as long as this object, or this process. The gateway watches a named pipe in
// the home that only this process has open; a service watches the process itself.
class RunToken : boost::noncopyable {
 public:
  RunToken(const Context& context, GatewayClient& gateway, const policy::Grant& grant,
           const SandboxOptions& options, const sandbox::Layout& layout)
      : gateway_(gateway) {
    auto as_inside = options;
    as_inside.workdir = layout.workdir_inside();
    json::object request{{"grant", policy::to_json(grant)}, {"options", as_inside.to_json()}};
    if (const auto user = optional_text(context.args, "user")) request["user"] = *user;
    const auto started =
        gateway.is_service() ? start_at_service(request) : start_at_home(context, request);
    id = integer_at(started, "token_id").value();
    // The gateway's word counts for what goes inside, but not for what of this user's is shown.
    const auto configured = Launch::from_json(object_at(started, "launch"));
    launch = {options, configured.files, gateway.folder()};
    launch.options.variables = configured.options.variables;
  }

  ~RunToken() {
    try {
      gateway_.call("run.finish", {{"token_id", id}});
    } catch (const std::exception&) {
      return;  // This process's end, or the gateway's next start, does the same.
    }
  }

  std::int64_t id = 0;
  Launch launch;

 private:
  json::object start_at_service(json::object& request) {
    request["pid"] = ::getpid();
    request["pid_namespace"] = link_target("/proc/self/ns/pid");
    return gateway_.call("run.start", request);
  }

  json::object start_at_home(const Context& context, json::object& request) {
    auto home = context.connect();
    if (home.agent_url().empty()) {
      throw invalid("A run needs the gateway. Start it first, in another terminal: postern serve");
    }
    const auto name = crypto::random_id("run-");
    const auto path = cat(home.home().path(), '/', name);
    if (::mkfifo(path.c_str(), 0600) != 0) throw file_error("make", path);
    pipe_ = Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    request["pipe"] = name;
    try {
      return home.call("run.start", request);
    } catch (const Error&) {
      ::unlink(path.c_str());
      throw;
    }
  }

  GatewayClient& gateway_;
  Descriptor pipe_;
};

void write_files(const Context& context, GatewayClient& gateway, const std::string& id) {
  // A home that nobody serves stays held from the lending to the report.
  std::optional<ControlClient> home;
  if (!gateway.is_service()) home.emplace(gateway.folder(), context.open);
  const auto call = [&](std::string_view command, json::object args) {
    args["id"] = id;
    if (const auto user = optional_text(context.args, "user")) args["user"] = *user;
    return home ? home->call(command, args) : gateway.call(command, args);
  };
  const auto folder = gateway.folder();
  const auto secrets = sandbox::secret_paths(folder);
  if (gateway.is_service()) gateway.password();  // While Ctrl-C still works.
  // Once begun, it is finished.
  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    static_cast<void>(std::signal(number, SIG_IGN));
  const auto lent = call("files.lend", {});
  const auto set =
      ChangeSet::read(text_at(lent, "payload"), from_base64(text_at(lent, "body")).value());
  auto outcome = sandbox::apply(set, secrets);
  if (outcome.status == Outcome::retry) {
    outcome.detail += cat(" Mend that, then: postern actions apply ", id, user_option(context));
  } else if (outcome.status == Outcome::failed) {
    try {
      outcome.detail += cat(" The agent's versions are kept in ", sandbox::keep(set, folder));
    } catch (const Error& error) {
      outcome.detail += cat(" The agent's versions are only on its card. ", error.what());
    }
  }
  call("files.report", {{"done", outcome.status == Outcome::done},
                        {"retry", outcome.status == Outcome::retry},
                        {"detail", outcome.detail}});
  if (outcome.status != Outcome::done) throw Error(Code::conflict, outcome.detail);
  tell(cat("The changes are written to ", sandbox::shown_path(set.folder), '.'));
}

// Gives the action's id, or nothing if the run changed nothing.
std::string hold(GatewayClient& gateway, const RunToken& token, const sandbox::Workdir& workdir) {
  auto set = workdir.changes();
  if (set.changes.empty()) return "";
  try {
    workdir.load(set);
    const json::object request{
        {"token_id", token.id}, {"payload", set.payload()}, {"body", base64(set.body())}};
    return text_at(gateway.call("files.hold", request), "action_id");
  } catch (const std::exception& failure) {
    tell(cat("postern: The changes could not be held for approval. ", failure.what()));
    throw invalid(cat(sandbox::shown_path(set.folder), " is as it was. The agent's files, which ",
                      "nobody has reviewed, are kept in ",
                      sandbox::keep(set, token.launch.home, &workdir.copy())));
  }
}

std::string state_of(GatewayClient& gateway, const std::string& id) {
  return text_at(gateway.call("files.state", {{"id", id}}), "state");
}

// The first letter of the line typed, or nothing once the action is decided elsewhere.
std::string await_answer(GatewayClient& gateway, const std::string& id) {
  ::tcflush(STDIN_FILENO, TCIFLUSH);
  tell("\nWrite these changes? y approves, r rejects, Enter leaves them in the queue.");
  for (pollfd typed{STDIN_FILENO, POLLIN}; ::poll(&typed, 1, 500) == 0;) {
    if (state_of(gateway, id) != "held") return "";
  }
  std::array<char, 256> line{};
  if (::read(STDIN_FILENO, line.data(), line.size() - 1) < 0) return "";
  return lower(trim(line.data()).substr(0, 1));
}

void offer(GatewayClient& gateway, const std::string& id) {
  const auto action = gateway.call("actions.show", {{"id", id}});
  print("");
  print_action(action);
  const auto answer = await_answer(gateway, id);
  if (answer == "r") gateway.call("actions.reject", {{"id", id}});
  if (answer == "y" && state_of(gateway, id) == "held") {
    const auto password = read_secret(cat("Dashboard password of ", cell(action, "user")));
    gateway.call("actions.approve",
                 {{"id", id}, {"digest", text_at(action, "digest")}, {"password", password}});
  }
}

void settle_changes(const Context& context, GatewayClient& gateway, const std::string& id) {
  auto state = std::string("held");
  if (is_interactive() && !gateway.by_token()) {
    try {
      offer(gateway, id);
    } catch (const Error& refusal) {
      tell(cat("postern: ", refusal.what()));
    }
    state = state_of(gateway, id);
  }
  if (state == "approved") return write_files(context, gateway, id);
  if (state != "held") return tell(cat("The action ", id, " is ", state, '.'));
  tell(cat("The changes are held as action ", id, ". Approve it in the dashboard, or see it with\n",
           "  postern actions show ", id, user_option(context),
           "\nand once it is approved, write the files with\n", "  postern actions apply ", id,
           user_option(context)));
}

// A script that the command was given, but that is not inside, is the likeliest cause of a failure.
void point_out_unseen(const SandboxOptions& options, const sandbox::Layout& layout) {
  for (std::size_t i = 1; i < options.command.size(); ++i) {
    const auto& word = options.command[i];
    if (!exists(word) || exists(word + "/.") || word.starts_with("/dev/")) continue;
    const auto path = absolute_path(word);
    if (word.starts_with('/') ? layout.shows(path) : exists(cat(options.workdir, '/', word)))
      continue;
    tell(cat("postern: ", in_quotes(word),
             " was not in the sandbox. To give the command that file, ",
             word.starts_with('/') ? "add" : "add --workdir . or name it by its full path, with",
             " --read ", one_line(path)));
  }
}

// Gives the id of the action that holds its changes, if there are any.
std::string run_to_its_end(Context& context, GatewayClient& gateway) {
  const auto grant = read_run_grant(context.args);
  auto options = read_sandbox_options(context, {}, gateway.is_service() ? gateway.folder() : "");
  const bool with_terminal = is_interactive() && !flag_at(context.args, "no_terminal");
  if (with_terminal) {
    for (const char* name : {"TERM", "COLORTERM"}) {
      if (!environment(name).empty()) options.variables.emplace(name, environment(name));
    }
  }
  const sandbox::Layout layout(options, gateway.folder());
  const RunToken token(context, gateway, grant, options, layout);
  Sandbox box(token.launch, with_terminal);
  std::optional<sandbox::Workdir> workdir;
  if (!options.workdir.empty()) {
    workdir.emplace(sandbox::real_path(options.workdir), std::move(box.folder), layout.kept_out());
    for (const auto& path : workdir->skipped()) {
      tell(cat("postern: Not copied, being unreadable or no plain file: ",
               sandbox::shown_path(path)));
    }
  }
  const auto result = attend(box, with_terminal);
  context.exit_code = result.exit_code;
  if (!result.output.empty()) tell("postern: " + result.output);
  if (result.exit_code != 0) point_out_unseen(options, layout);
  return workdir ? hold(gateway, token, *workdir) : "";
}

void run(Context& context) {
  GatewayClient gateway(context, GatewayClient::or_token);
  if (!gateway.is_service() && flag_at(context.args, "password_stdin")) {
    throw Usage("A run in a home of your own needs no password. Leave --password-stdin out.");
  }
  const auto id = run_to_its_end(context, gateway);
  if (!id.empty()) settle_changes(context, gateway, id);
}

}  // namespace

std::vector<Command> run_commands() {
  std::vector<Option> options{
      kServiceUser,
      {"--preset", "PRESET", "read-only, draft-only, replies or assistant"},
      {"--grant", "FILE", "A grant in TOML, instead of a preset"},
      {"--workdir", "DIR", "Work on a private copy of it; changes come back by approval"}};
  for (const auto& option : sandbox_options()) options.push_back(option);
  options.push_back(
      {"--no-terminal", "", "Give it no terminal, and show its output as plain text"});
  options.push_back({"--password-stdin", "",
                     "With a service: read the password from the first line of standard input"});
  return {
      {"run", "Run an agent in a sandbox whose one exit is the gateway", options, run,
       "The command follows --. It sees the system's programs and what --read names, with no\n"
       "network, and gets a token that lasts as long as the run: 8 hours at most, unless "
       "--timeout\n"
       "says otherwise. `run` exits as the command did, or with 124 if the time ran out.\n"
       "`postern serve` must be running. Codex and Claude Code need no setting up:\n"
       "  postern run --preset replies --model claude -- claude\n"
       "  postern run --preset replies --model openai --read ~/.nvm -- codex\n"
       "  postern run --preset read-only --workdir . -- python3 report.py\n"
       "With no home of your own it uses the system's service, or the one whose shared folder\n"
       "POSTERN_SERVICE names. It then asks for your password, or narrows POSTERN_TOKEN.",
       true},
      {"actions apply",
       "Write the files of an approved action, with your own rights",
       {{"id", "ID", "The action's id", Option::required}, kServiceUser},
       [](Context& context) {
         GatewayClient gateway(context);
         const auto id = text_at(context.args, "id");
         write_files(context, gateway, id);
         print(id + " done");
       },
       "It writes nothing if one of the originals has changed since the run began."},
  };
}

}  // namespace postern::cli
