// Any system user can connect here, an agent with someone's shell included. Nothing that a caller
// sends is used as a path, a command or an address.
#include "gateway/frontends/control/shared.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gateway/base/crypto.hpp"
#include "gateway/frontends/agent/clients.hpp"
#include "gateway/frontends/control/socket.hpp"
#include "web/api.hpp"

namespace postern {
namespace {

constexpr Seconds kTicketLife = std::chrono::minutes(15);
constexpr std::string_view kTicket = "ticket";

// It is good for that system user alone, and until the password changes. Its key is this process's
// own, so that a backup of the home cannot make one.
std::string ticket_for(const User& user, const web::Request& request, std::int64_t end) {
  const auto words = cat(kTicket, '.', user.id, '.', end);
  static const auto key = crypto::random_bytes(32);
  const auto seal = crypto::hmac(key, {words, cat(request.peer_uid.value()), user.password_hash});
  return cat(words, '.', hex(seal));
}

std::optional<User> holder_of(Core& core, const web::Request& request, std::string_view ticket) {
  const auto parts = split(ticket, '.');
  if (parts.size() != 4) return std::nullopt;
  const auto end = parse_integer(parts[2]).value_or(0);
  auto user = store::user_by_id(*core.db.read(), parse_integer(parts[1]).value_or(0));
  if (!user || end <= to_unix(core.now()) ||
      !crypto::equal(ticket, ticket_for(*user, request, end))) {
    return std::nullopt;
  }
  return user;
}

}  // namespace

// The folder, held against a second gateway for as long as the sockets are in it.
struct SharedSocket::Claim : boost::noncopyable {
  explicit Claim(const std::string& path) {
    const auto unfit = [&](std::string_view why) {
      return invalid(cat("serve.shared_folder, ", path, ", ", why));
    };
    if (!path.starts_with('/')) throw unfit("must be an absolute path.");
    if (::mkdir(path.c_str(), 0700) == 0) ::chmod(path.c_str(), 0755);
    const auto reason = file_error("make", path);
    if (!exists(path)) throw unfit(cat("is missing. ", reason.what()));
    folder = Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat status{};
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

SharedSocket::SharedSocket(Core& core, Tokens& tokens, Logins& logins, RateLimits& rate_limits,
                           const Registry& commands, web::Server& server, web::Service& agents)
    : core_(core),
      tokens_(tokens),
      logins_(logins),
      rate_limits_(rate_limits),
      commands_(commands) {
  const auto& path = core.settings.shared_folder;
  if (path.empty()) return;
  if (exists(path + "/key")) throw invalid("serve.shared_folder cannot be a home. Name another.");
  claim_ = std::make_unique<Claim>(path);
  claim_->open(server, kName, *this);
  claim_->open(server, Home::kRunSocket, agents);
}

SharedSocket::~SharedSocket() = default;

Actor SharedSocket::identify(const web::Request& request) const {
  const auto secret = web::bearer_token(request);
  if (auto user = holder_of(core_, request, secret)) return Actor::remote_user(std::move(*user));
  const auto token = tokens_.identify(secret);
  if (!token) {
    throw Error(Code::unauthorized,
                "The service does not know that token. Set POSTERN_TOKEN to one from the "
                "dashboard, or unset it to give your password.");
  }
  if (const auto refusal = token->refusal(core_.now())) throw Error(*refusal);
  return Actor::token_holder(token);
}

std::variant<std::size_t, web::Response> SharedSocket::admit(const web::Request& head) {
  try {
    identify(head);
    return ControlSocket::kLargestBody;
  } catch (const Error& refusal) {
    return web::json_response(refusal);
  }
}

web::Response SharedSocket::error(int status, std::string_view message) {
  return web::json_response(status, error_object(invalid(std::string(message))));
}

void SharedSocket::handle(web::Request request, web::Respond respond) {
  try {
    const auto [name, args] = ControlSocket::command_in(request);
    if (name == kLogin) {
      const auto user = logins_.check_password(text_at(args, "user"), text_at(args, "password"),
                                               cat("system user ", request.peer_uid.value()));
      const auto ticket = ticket_for(user, request, to_unix(core_.now() + kTicketLife));
      return respond(web::json_response(200, {{"ticket", ticket}}));
    }
    const auto sender = identify(request);
    if (name == kAddress && sender.token() == nullptr) {
      const auto address = agent_address(core_.agent_url, core_.home.path(), core_.settings);
      return respond(web::json_response(200, {{"url", address.url}, {"ca_file", address.ca_file}}));
    }
    auto under_way = sender.token() != nullptr ? rate_limits_.admit(*sender.token()) : nullptr;
    const auto result = commands_.run(sender, name, args);
    under_way.reset();
    respond(web::json_response(200, result));
  } catch (const Error& refusal) {
    respond(web::json_response(refusal));
  }
}

}  // namespace postern
