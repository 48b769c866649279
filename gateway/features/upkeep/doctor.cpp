#include "gateway/features/upkeep/doctor.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/timex.h>

#include <future>

#include "gateway/features/registry/action_lists.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/features/runs/sandbox/layout.hpp"
#include "gateway/features/runs/sandbox/process.hpp"
#include "gateway/features/upkeep/store.hpp"
#include "gateway/features/upstreams/store.hpp"

namespace postern::upkeep {
namespace {

constexpr std::int64_t kMiB = 1 << 20;
constexpr std::size_t kLoginsAtOnce = 8;
constexpr std::string_view kRestore =
    "Stop Postern, keep a copy of the home, and restore the latest backup.";

void check_database(Core& core, Findings& findings) {
  const auto db = core.db.read();
  if (const auto damage = store::find_damage(*db); !damage.empty()) {
    return findings.fail("database", cat("It is damaged: ", damage), kRestore);
  }
  findings.fine("database", cat("It is sound, and in format ", db->schema_version(), '.'));
  const sql::Transaction snapshot(*db);
  const auto log = core.audit.verify(*db, "");
  if (!log.first_bad)
    return findings.fine("audit log", cat("It verifies up to entry ", log.entries, '.'));
  findings.fail("audit log", log.problem,
                "Find out who can write to the home, and whether its key was replaced. Compare the "
                "log with a backup.");
}

void check_clock(Core& core, Findings& findings) {
  constexpr std::string_view kRemedy =
      "Tokens, held actions and certificates expire by it. Keep it set: timedatectl set-ntp true";
  const auto db = core.db.read();
  const auto last = store::audit_entries(*db, {}, store::audit_head(*db).first - 1, 1);
  const auto now = core.now();
  if (!last.empty() && last.front().at > now + std::chrono::minutes(1)) {
    return findings.fail("clock",
                         cat("It says ", rfc3339(now), ", but the audit log has reached ",
                             rfc3339(last.front().at), '.'),
                         kRemedy);
  }
  if (timex kernel{}; ::adjtimex(&kernel) == TIME_ERROR) {
    return findings.warn("clock", cat("It says ", rfc3339(now), ", and no time service keeps it."),
                         kRemedy);
  }
  findings.fine("clock", cat("It says ", rfc3339(now), '.'));
}

// Why the account cannot be used, or nothing.
std::string try_account(const Mailboxes& mailboxes, const Calendars& calendars,
                        const Account& account) {
  try {
    mailboxes.try_out(account);
    calendars.try_out(account);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

void check_accounts(Mailboxes& mailboxes, const Calendars& calendars,
                    const std::vector<User>& users, Findings& findings) {
  std::vector<std::pair<const User*, std::shared_ptr<const Mailbox>>> boxes;
  for (const auto& user : users) {
    for (const auto& box : mailboxes.of(user.id)) boxes.emplace_back(&user, box);
  }
  std::vector<std::future<std::string>> tries;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    while (tries.size() < std::min(i + kLoginsAtOnce, boxes.size())) {
      tries.push_back(std::async(std::launch::async, try_account, std::cref(mailboxes),
                                 std::cref(calendars),
                                 std::cref(boxes[tries.size()].second->account)));
    }
    const auto& user = boxes[i].first->name;
    const auto& account = boxes[i].second->account;
    const auto name = cat(account.name, " of ", user);
    if (const auto problem = tries[i].get(); !problem.empty()) {
      findings.fail(
          "account", cat(name, ": ", problem),
          cat("If its login has changed: postern account ", account.sign_in ? "sign-in " : "set ",
              account.name, " --user ", user, account.sign_in ? "" : " --new-password"));
    } else {
      findings.fine("account", cat(name, " can be reached."));
    }
  }
  if (boxes.empty())
    findings.warn("account", "There is none.", "Add one: postern account add --help");
}

void check_users(Core& core, const std::vector<User>& users, Findings& findings) {
  if (users.empty()) findings.warn("user", "There is none.", "Add one: postern user add NAME");
  for (const auto& user : users) {
    if (user.paused) {
      findings.warn(
          "user", cat(user.name, " is paused."),
          cat("Once they have looked over their tokens: postern resume --user ", user.name));
    }
    for (const auto& server : store::upstream_conditions(*core.db.read(), user.id)) {
      const auto remedy = cat("postern upstream review ", server.name, " --user ", user.name);
      if (server.failed)
        findings.fail("upstream", cat(server.name, " of ", user.name, ": ", server.problem),
                      remedy);
      if (server.changed)
        findings.warn("upstream", cat(server.name, " of ", user.name, " has changed its tools."),
                      remedy);
    }
    if (const auto count = store::count_in(*core.db.read(), user.id, State::unknown); count > 0) {
      findings.warn("user",
                    cat(user.name, " has ", counted(count, "action"), " whose outcome is unknown."),
                    "They settle each in the dashboard, or with `postern actions settle`.");
    }
  }
}

// A sandbox needs the socket to exist, but the trial asks nothing of it.
class Nobody : public web::Service {
 public:
  std::variant<std::size_t, web::Response> admit(const web::Request& /*head*/) override {
    return std::size_t{0};
  }
  void handle(web::Request /*request*/, web::Respond respond) override { respond({503}); }
  web::Response error(int status, std::string_view /*message*/) override { return {status}; }
};

}  // namespace

json::array Findings::to_json() const {
  json::array all;
  for (const auto& [check, state, text, remedy] : items)
    all.emplace_back(
        json::object{{"check", check}, {"state", state}, {"text", text}, {"remedy", remedy}});
  return all;
}

Findings check_state(const Actor& actor, Core& core, Mailboxes& mailboxes,
                     const Calendars& calendars) {
  actor.require_home();
  Findings findings;
  try {
    check_database(core, findings);
    check_clock(core, findings);
    const auto users = store::users(*core.db.read());
    check_users(core, users, findings);
    check_accounts(mailboxes, calendars, users, findings);
  } catch (const sql::Failure& fault) {
    findings.fail("database", fault.what(), kRestore);
  }
  return findings;
}

void check_folder(const Home& home, Findings& findings) {
  struct stat folder{};
  ::stat(home.path().c_str(), &folder);
  const auto before = findings.items.size();
  for (const auto& path : {home.key_file(), home.state_file(), home.mirror_folder()}) {
    struct stat file{};
    if (::stat(path.c_str(), &file) != 0) continue;
    if (file.st_uid != folder.st_uid) {
      findings.fail("home", cat(path, " belongs to another system user than the home."),
                    cat("chown -R --reference=", home.path(), ' ', path));
    } else if ((file.st_mode & 077) != 0) {
      findings.warn("home", cat("Only the home's own mode protects ", path, '.'),
                    "chmod go= " + path);
    }
  }
  if (findings.items.size() == before) findings.fine("home", cat(home.path(), " is private."));

  struct statvfs disk{};
  if (::statvfs(home.path().c_str(), &disk) != 0) throw file_error("measure", home.path());
  const auto room = static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize) / kMiB;
  const auto text = cat(room, " MiB are free.");
  constexpr std::string_view kRemedy =
      "Make room, set a span under [retention], or shorten the accounts' --history.";
  if (room < 16) return findings.fail("disk", text, kRemedy);
  if (room < 512) return findings.warn("disk", text, kRemedy);
  findings.fine("disk", text);
}

void check_parsers(Findings& findings) {
  try {
    for (const char* name : {"postern-parser-pdf", "postern-parser-office",
                             "postern-parser-picture", "postern-parser-ical"})
      sandbox::program_path(name);
    const auto message = mime::Parser().parse(mime::Source{"Subject: Trial\r\n\r\nText\r\n"});
    if (message.subject != "Trial") throw invalid(message.unreadable);
    // The C library's converters are files, which some systems package apart.
    const auto russian = mime::Parser().parse(mime::Source{"Subject: =?koi8-r?q?=C4=C1?=\r\n\r\n"});
    if (russian.subject != "да") {
      return findings.fail("parsers", "Mail in many charsets would be garbled.",
                           "Install the C library's gconv modules. On Fedora, they are in the "
                           "package glibc-gconv-extra.");
    }
    findings.fine("parsers", "A confined parser reads mail.");
  } catch (const Error& error) {
    findings.fail("parsers", error.what());
  }
}

void check_sandbox(const Home& home, bool served, Findings& findings) {
  try {
    Nobody nobody;
    web::Server server([](std::string_view /*line*/) {});
    std::optional<RunSocket> socket;
    if (!served) socket.emplace(home, server, nobody);
    const auto result =
        run_captured({.options = {.command = {"/bin/true"}, .limits = {.time = Seconds(30)}},
                      .home = home.path()},
                     {});
    if (result.exit_code != 0)
      throw invalid(cat("A trial ended with ", result.exit_code, ". ", result.output));
    findings.fine("sandbox", "A trial command runs in it.");
  } catch (const Error& error) {
    findings.fail("sandbox", error.what(),
                  "Until then, `postern run` and automations refuse to start.");
  }
}

}  // namespace postern::upkeep
