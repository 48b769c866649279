// Any system user can connect here, an agent with someone's shell included. Nothing that a caller
// sends is used as a path, a command or an address.
#include "gateway/frontends/control/shared.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "gateway/base/crypto.hpp"
#include "gateway/core/identity/passkeys.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/features/runs/commands.hpp"
#include "gateway/features/runs/runs.hpp"
#include "gateway/frontends/agent/service.hpp"
#include "gateway/frontends/control/socket.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {
namespace {

constexpr Seconds kTicketLife = std::chrono::minutes(15);
constexpr std::string_view kTicket = "ticket";

// All that is served. A token gets only what a run needs: it can neither see nor decide an action.
constexpr std::array<std::string_view, 3> kOfRuns{"run.start", "run.finish", "files.hold"};
constexpr std::array<std::string_view, 7> kOfActions{
    "actions.list", "actions.show", "actions.approve", "actions.reject",
    "files.state",  "files.lend",   "files.report"};

struct Visitor {
  User user;
  std::shared_ptr<const Caller> token;  // Null for one who gave the password.
};

// It is good for that system user alone, and until the password changes. Its key is this process's
// own, so that a backup of the home cannot make one.
std::string ticket_for(const User& user, const web::Request& request, std::int64_t end) {
  const auto words = cat(kTicket, '.', user.id, '.', end);
  static const auto key = crypto::random_bytes(32);
  const auto seal = crypto::hmac(key, {words, cat(request.peer_uid.value()), user.password_hash});
  return cat(words, '.', hex(seal));
}

std::optional<User> holder_of(Gateway& gateway, const web::Request& request,
                              std::string_view ticket) {
  const auto parts = split(ticket, '.');
  if (parts.size() != 4) return std::nullopt;
  const auto end = parse_integer(parts[2]).value_or(0);
  auto user = store::user_by_id(*gateway.db.read(), parse_integer(parts[1]).value_or(0));
  if (!user || end <= to_unix(gateway.now()) ||
      !crypto::equal(ticket, ticket_for(*user, request, end))) {
    return std::nullopt;
  }
  return user;
}

Visitor identify(Gateway& gateway, const web::Request& request) {
  const auto secret = bearer_token(request);
  if (auto user = holder_of(gateway, request, secret)) return {std::move(*user), nullptr};
  auto token = gateway.tokens.identify(secret);
  if (!token) {
    throw Error(Code::unauthorized,
                "The service does not know that token. Set POSTERN_TOKEN to one from the "
                "dashboard, or unset it to give your password.");
  }
  if (const auto refusal = token->refusal(gateway.now())) throw Error(*refusal);
  return {token->user, token};
}

json::object log_in(Gateway& gateway, const web::Request& request, const json::object& args) {
  const auto user = gateway.logins.check_password(text_at(args, "user"), text_at(args, "password"),
                                                  cat("system user ", request.peer_uid.value()));
  return {{"ticket", ticket_for(user, request, to_unix(gateway.now() + kTicketLife))}};
}

// A caller who names another process only changes when their own token ends.
Descriptor process_of(const json::object& args) {
  const auto pid = integer_at(args, "pid").value_or(0);
  if (text_at(args, "pid_namespace") != link_target("/proc/self/ns/pid")) {
    throw invalid(
        "The service cannot see this process, so it could not end the run's token with it. Run "
        "this outside any container, or in the service's own.");
  }
  Descriptor process(pid > 0 && pid <= INT_MAX ? static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))
                                               : -1);
  if (!process) throw invalid("The run has ended before it began.");
  return process;
}

json::object start_run(Gateway& gateway, const Visitor& visitor, const json::object& args) {
  // The dashboard would ask their passkey before it made a token.
  if (!visitor.token && approves_by_passkey(gateway, visitor.user)) {
    throw Error(
        Code::denied,
        cat(visitor.user.name, " makes tokens only with a passkey, so a password starts no ",
            "run. Make a token in the dashboard, and set POSTERN_TOKEN to it."));
  }
  return control::start_run(gateway, visitor.user, visitor.token.get(), process_of(args), args);
}

void require_own_run(Gateway& gateway, const Visitor& visitor, const json::object& args) {
  const auto token =
      store::token_by_id(*gateway.db.read(), integer_at(args, "token_id").value_or(0));
  if (!token || token->user_id != visitor.user.id || !gateway.runs->is_sandboxed(token->id) ||
      (visitor.token && token->parent_id != visitor.token->token().id)) {
    throw Error(Code::not_found, "You have no such run.");
  }
}

json::object serve(Gateway& gateway, const Visitor& visitor, std::string_view name,
                   json::object args) {
  if (!contains(kOfRuns, name) && !contains(kOfActions, name)) {
    throw Error(Code::denied, cat("Only whoever owns the home can give the command ",
                                  in_quotes(name), ". Use the dashboard."));
  }
  if (visitor.token && !contains(kOfRuns, name)) {
    throw Error(Code::denied, "A token can only start a run. This needs your password.");
  }
  if (!iequals(optional_text(args, "user").value_or(visitor.user.name), visitor.user.name)) {
    throw Error(Code::denied, cat("You can act only for ", visitor.user.name, " here."));
  }
  args["user"] = visitor.user.name;
  const auto under_way = visitor.token ? gateway.rate_limits.admit(*visitor.token) : nullptr;
  if (name == "run.start") return start_run(gateway, visitor, args);
  if (contains(kOfRuns, name)) require_own_run(gateway, visitor, args);
  return control::run(gateway, name, args);
}

}  // namespace

// The folder, held against a second gateway for as long as the sockets are in it.
struct SharedSocket::Claim {
  explicit Claim(const std::string& path) {
    const auto unfit = [&](std::string_view why) {
      return invalid(cat("serve.shared_folder, ", path, ", ", why));
    };
    if (!path.starts_with('/')) throw unfit("must be an absolute path.");
    if (::mkdir(path.c_str(), 0700) == 0) ::chmod(path.c_str(), 0755);
    const auto reason = file_error("make", path);
    if (!exists(path)) throw unfit(cat("is missing. ", reason.what()));
    folder = Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat status {};
    if (!folder || ::fstat(folder.get(), &status) != 0) throw file_error("open", path);
    // Whoever could put another socket there would be given passwords.
    if (status.st_uid != ::geteuid() || (status.st_mode & 022) != 0) {
      throw unfit("must belong to this system user, and be writable by no other.");
    }
    // On a private file, since anyone who can open the folder could lock that.
    lock = Descriptor(::openat(folder.get(), "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!lock) throw file_error("write in", path);
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
      throw unfit("is in use by another gateway. Give each a folder of its own.");
    }
    clear();
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { clear(); }

  void clear() const {
    for (const char* name : {kName, Home::kRunSocket}) ::unlinkat(folder.get(), name, 0);
  }

  // The folder's own mode says who can connect.
  void open(web::Server& server, const char* name, web::Service& service) const {
    server.listen_unix(cat("/proc/self/fd/", folder.get(), '/', name), service);
    if (::fchmodat(folder.get(), name, 0666, 0) != 0) throw file_error("share", name);
  }

  Descriptor folder, lock;
};

SharedSocket::SharedSocket(Gateway& gateway, web::Server& server, web::Service& agents)
    : gateway_(gateway) {
  const auto& path = gateway.settings.shared_folder;
  if (path.empty()) return;
  if (exists(path + "/key")) throw invalid("serve.shared_folder cannot be a home. Name another.");
  claim_ = std::make_unique<Claim>(path);
  claim_->open(server, kName, *this);
  claim_->open(server, Home::kRunSocket, agents);
}

SharedSocket::~SharedSocket() = default;

std::variant<std::size_t, web::Response> SharedSocket::admit(const web::Request& head) {
  try {
    identify(gateway_, head);
    return ControlSocket::kLargestBody;
  } catch (const Error& refusal) {
    return json_response(Answer::of(refusal));
  }
}

web::Response SharedSocket::error(int status, std::string_view message) {
  return json_response(status, error_object(invalid(std::string(message))));
}

void SharedSocket::handle(web::Request request, web::Respond respond) {
  try {
    auto [name, args] = ControlSocket::command_in(request);
    respond(json_response(
        200, name == kLogin ? log_in(gateway_, request, args)
                            : serve(gateway_, identify(gateway_, request), name, std::move(args))));
  } catch (const Error& refusal) {
    respond(json_response(Answer::of(refusal)));
  }
}

}  // namespace postern
