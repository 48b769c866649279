#include "gateway/programs/postern/serve.hpp"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "gateway/base/log.hpp"
#include "gateway/frontends/cli/connect.hpp"
#include "gateway/frontends/cli/terminal.hpp"
#include "gateway/programs/postern/demo/demo.hpp"
#include "gateway/programs/postern/wiring/serving.hpp"

namespace postern::cli {
namespace {

// Make it before any thread starts, so that all of them leave these signals to wait().
class StopSignals {
 public:
  // Sent by the process to itself. It stops serving only for a moment.
  static constexpr int kRotate = SIGUSR1;

  StopSignals() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, kRotate}) {
      // One that is ignored, as under nohup, stays so.
      struct sigaction present{};
      sigaction(signal, nullptr, &present);
      if (signal != SIGHUP || present.sa_handler != SIG_IGN) sigaddset(&signals_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // Gives the signal, or 0.
  int wait(std::chrono::milliseconds most) const {
    const timespec time{most.count() / 1000, most.count() % 1000 * 1'000'000};
    siginfo_t about{};
    const int signal = sigtimedwait(&signals_, &about, &time);
    return signal < 0 || (signal == kRotate && about.si_pid != ::getpid()) ? 0 : signal;
  }

  // After a signal to stop, a second one ends the process at once.
  int wait() const {
    int signal = 0;
    while (signal == 0) signal = wait(std::chrono::hours(1));
    if (signal == kRotate) return signal;
    // A `key rotate` can still come while sends finish, and its signal would end the process too.
    auto stopping = signals_;
    sigdelset(&stopping, kRotate);
    pthread_sigmask(SIG_UNBLOCK, &stopping, nullptr);
    return signal;
  }

 private:
  sigset_t signals_{};
};

ListenOptions listen_options(const json::object& args) {
  return {text_at(args, "listen"), text_at(args, "dashboard"), text_at(args, "metrics"),
          flag_at(args, "allow_plain_http")};
}

std::string addresses(const Serving& serving, const Site& site, const Site& agents) {
  auto lines =
      cat("Agents:    ", serving.agent_url, "/mcp\nDashboard: ", serving.dashboard_url, '/');
  if (!site.public_host.empty()) lines += cat("\nPublic:    ", site.url, '/');
  if (!agents.public_host.empty()) lines += cat("\nClients:   ", agents.url, "/mcp");
  if (!serving.metrics_url.empty()) lines += cat("\nMetrics:   ", serving.metrics_url, "/metrics");
  return lines;
}

// As systemd.exec(5) describes under $JOURNAL_STREAM.
bool prints_to_journal() {
  struct stat output{};
  return ::fstat(STDOUT_FILENO, &output) == 0 &&
         environment("JOURNAL_STREAM") == cat(output.st_dev, ':', output.st_ino);
}

// What follows the addresses. Other system users may read the journal, so a service leaves the
// secret in its home, where deploy/install fetches it.
std::string hand_over_first_login(const Home& home, const std::string& secret) {
  const auto file = home.path() + "/first-login";
  remove_tree(file);
  if (secret.empty()) return "";
  constexpr std::string_view kLead =
      "\n\nThis home has no user yet. Open the dashboard, and give it ";
  if (!prints_to_journal()) return cat(kLead, "this one-time secret:\n\n    ", secret, '\n');
  write_file(file, secret + '\n');
  return cat(kLead, "the one-time secret in ", file);
}

// It is missing, or was made ready as the package does: private, and empty but for the settings.
bool awaits_home(const std::string& path) {
  namespace fs = std::filesystem;
  if (!exists(path)) return true;
  std::error_code unreadable;
  const fs::directory_iterator entries(path, unreadable);
  if (!unreadable && entries == fs::directory_iterator()) return true;
  return !unreadable && fs::status(path).permissions() == fs::perms::owner_all &&
         std::all_of(fs::begin(entries), fs::end(entries),
                     [](const auto& entry) { return entry.path().filename() == "settings.toml"; });
}

// Gives the signal that ended it. The options get the ports that it had.
int serve_until_signal(Gateway& gateway, ListenOptions& options, const StopSignals& stop) {
  gateway.upkeeping.rotate_soon = [] { ::kill(::getpid(), StopSignals::kRotate); };
  const auto secret = gateway.logins.offer_first_login();
  const Serving serving(gateway, options);
  options = serving.bound;
  const auto& site = gateway.core.site;
  print(addresses(serving, site, gateway.core.agents_site) +
        hand_over_first_login(gateway.core.home, secret));
  log(Level::info, "serve.started",
      {{"version", POSTERN_VERSION},
       {"agents", serving.agent_url},
       {"dashboard", serving.dashboard_url}});
  tell_systemd(cat("READY=1\nSTATUS=Dashboard: ",
                   site.public_host.empty() ? serving.dashboard_url : site.url, '/'));
  const int signal = stop.wait();
  log(Level::info, "serve.stopping");
  return signal;
}

void serve(Context& context) {
  // It holds the keys and the passwords: no core dump, and no debugger of the same system user.
  if (::prctl(PR_SET_DUMPABLE, 0) != 0) throw file_error("protect", "this process's memory");
  const StopSignals stop;
  log_from(flag_at(context.args, "quiet") ? Level::warning : Level::info);
  auto options = listen_options(context.args);
  if (const auto path = Home::locate(context.home); awaits_home(path) && Home::create(path)) {
    tell(cat("Made a new home at ", path, "."));
  }
  for (bool told = false;; told = true) {
    auto home = context.connect();
    if (auto* gateway = dynamic_cast<Gateway*>(home.held())) {
      if (serve_until_signal(*gateway, options, stop) != StopSignals::kRotate) return;
      try {
        gateway->rotate_key();
      } catch (const std::exception& fault) {
        log_fault("key", fault);
      }
      continue;
    }
    if (!home.agent_url().empty()) {
      throw Error(Code::conflict, cat("This home is served already, at ", home.agent_url(),
                                      ". Stop that `postern serve` first."));
    }
    if (!told) tell("Waiting for `postern sync` on this home to end…");
    const int signal = stop.wait(std::chrono::milliseconds(200));
    if (signal != 0 && signal != StopSignals::kRotate) return;
  }
}

void run_demo(Context& context) {
  const StopSignals stop;
  const demo::Folder folder;
  mark_as_demo(folder.home());
  ControlClient home(folder.home(), context.open);
  const auto set_up = demo::set_up(home, folder);
  auto options = listen_options(context.args);
  options.any_free_port = true;
  const Serving serving(dynamic_cast<Gateway&>(*home.held()), options);
  tell(cat("A scripted agent (fixed steps, no model) works through the sample mailbox:\n  ",
           join(demo::run_scripted_agent(serving.agent_url, set_up.scripted_token), "\n  "), '\n'));
  print(cat("Decide in the dashboard. Approved mail is only filed in the sample's Sent folder.\n",
            "  Dashboard: ", serving.dashboard_url, "/\n  User:      ", set_up.user,
            "\n  Password:  ", set_up.password, "\n\n",
            connect_lines({serving.agent_url}, set_up.guest_token, folder.home())));
  tell(
      "\nAgents, Automations in the dashboard has the four ready automations, which need a model.\n"
      "Ctrl-C stops the demo and deletes its home. For a real account, run deploy/install.");
  stop.wait();
}

void mcp(Context& /*context*/) {
  const std::string token(trim(environment("POSTERN_TOKEN")));
  if (token.empty()) {
    throw invalid("POSTERN_TOKEN is not set. Set it to a token from `postern token create`.");
  }
  const std::string url(trim(environment("POSTERN_URL")));
  relay_mcp(url.empty() ? "http://" + Settings().listen : url, token);
}

}  // namespace

std::vector<Command> serving_commands() {
  const std::vector<Option> listeners{
      {"--listen", "HOST:PORT", "The agents' listener; default 127.0.0.1:7420"},
      {"--dashboard", "HOST:PORT", "The owners' listener; default localhost:7421"},
      {"--allow-plain-http", "", "Listen beyond loopback, though nothing is encrypted"}};
  auto for_serve = listeners;
  for_serve.push_back({"--metrics", "HOST:PORT", "A listener for Prometheus; default none"});
  for_serve.push_back({"--quiet", "", "Log only warnings and errors"});
  return {
      {"demo", "Try Postern on a sample mailbox, with no account and no model", listeners, run_demo,
       "It serves a throw-away home, and never opens yours."},
      {"serve", "Serve agents and the dashboard, keep the mirror current, and send", for_serve,
       serve,
       "Port 0 takes any free one. Ctrl-C lets a send finish, then stops. Other commands work\n"
       "while it runs, and take effect at once. It makes the home if there is none, and for a "
       "home\n"
       "with no user it prints the secret of the first login."},
      {"mcp",
       "Speak MCP on standard input and output, relayed to a running gateway",
       {},
       mcp,
       "Environment:\n"
       "  POSTERN_TOKEN    the agent's token\n"
       "  POSTERN_URL      the agents' listener; default http://127.0.0.1:7420\n"
       "  POSTERN_CA_FILE  for https, PEM certificates to trust instead of the system's\n"
       "It never opens the home, so it can run as another user or on another machine."},
  };
}

}  // namespace postern::cli
