#include "gateway/frontends/cli/gateway_client.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gateway/frontends/cli/terminal.hpp"
#include "gateway/frontends/control/shared.hpp"

namespace postern::cli {
namespace {

// Where the package's service shares its sockets. Only root can make it.
constexpr const char* kUsualFolder = "/run/postern";

std::string socket_in(const std::string& folder) { return cat(folder, '/', SharedSocket::kName); }

// Nothing where commands use a home.
std::string service_folder(const Context& context) {
  if (!context.home.empty()) return "";
  if (const auto named = environment("POSTERN_SERVICE"); !named.empty()) {
    return absolute_path(named);
  }
  if (!environment("POSTERN_HOME").empty()) return "";
  const bool has_own = !environment("HOME").empty() && exists(Home::locate(""));
  return !has_own && exists(kUsualFolder) ? kUsualFolder : "";
}

}  // namespace

std::string user_option(const Context& context) {
  const auto user = text_at(context.args, "user");
  return user.empty() || service_folder(context).empty() ? "" : " --user " + one_line(user);
}

GatewayClient::GatewayClient(const Context& context, Proof proof)
    : context_(context), service_(service_folder(context)) {
  if (!is_service()) return;
  if (!exists(socket_in(service_))) {
    const auto reason = file_error("reach Postern's service at", socket_in(service_));
    throw invalid(cat(reason.what(), " Ask its administrator whether it runs, and for you."));
  }
  // Whoever could put another socket there would be given the password.
  if (struct stat shared{}; ::stat(service_.c_str(), &shared) != 0 || (shared.st_mode & 022) != 0) {
    throw invalid(cat("Others can write to ", service_, ", so it is no service's shared folder. ",
                      "Check POSTERN_SERVICE."));
  }
  if (proof == or_token && !flag_at(context.args, "password_stdin")) {
    token_ = trim(environment("POSTERN_TOKEN"));
  }
}

std::string GatewayClient::folder() const {
  return is_service() ? service_ : Home(Home::locate(context_.home)).path();
}

std::string GatewayClient::user() const {
  if (auto named = optional_text(context_.args, "user")) return std::move(*named);
  const auto* entry = ::getpwuid(::getuid());
  if (entry == nullptr) throw Usage("Say with --user who you are in Postern.");
  return entry->pw_name;
}

const std::string& GatewayClient::password() {
  if (!password_) {
    folder();  // A missing home is reported before anything is typed.
    password_ = read_secret(
        cat("Dashboard password of ", is_service() ? one_line(user()) : "the action's owner"));
  }
  return *password_;
}

json::object GatewayClient::send(std::string_view command, const json::object& args,
                                 const std::string& bearer) const {
  return send_command(*http::Client::to_unix_socket(socket_in(service_)), command, args, bearer);
}

json::object GatewayClient::call(std::string_view command, const json::object& args) {
  if (!is_service()) return context_.connect().call(command, args);
  if (by_token()) return send(command, args, token_);
  try {
    if (!ticket_.empty()) return send(command, args, ticket_);
  } catch (const Error& refusal) {
    // A long run outlasts its ticket.
    if (refusal.code() != Code::unauthorized) throw;
  }
  const json::object login{{"user", user()}, {"password", password()}};
  ticket_ = text_at(send(SharedSocket::kLogin, login, ""), "ticket");
  return send(command, args, ticket_);
}

}  // namespace postern::cli
