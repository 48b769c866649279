#include "gateway/frontends/control/socket.hpp"

#include <unistd.h>

#include "web/api.hpp"

namespace postern {

std::pair<std::string, json::object> ControlSocket::command_in(const web::Request& request) {
  auto args = parse_json(request.body).value();
  if (request.method != "POST" || !request.path.starts_with(kPath) || !args.is_object()) {
    throw invalid(cat("POST a JSON object to ", kPath, "NAME."));
  }
  return {request.path.substr(kPath.size()), std::move(args.get_object())};
}

ControlSocket::ControlSocket(const Home& home, const Registry& commands, web::Server& server,
                             json::object about)
    : path_(home.control_socket()), commands_(commands), about_(std::move(about)) {
  // This process holds the home's lock, so any socket there is a dead one's.
  ::unlink(path_.c_str());
  server.listen_unix(path_, *this);
}

ControlSocket::~ControlSocket() { ::unlink(path_.c_str()); }

std::variant<std::size_t, web::Response> ControlSocket::admit(const web::Request& /*head*/) {
  return kLargestBody;
}

web::Response ControlSocket::error(int status, std::string_view message) {
  return web::json_response(status, error_object(invalid(std::string(message))));
}

void ControlSocket::handle(web::Request request, web::Respond respond) {
  try {
    if (request.peer_uid != ::geteuid() && request.peer_uid != 0U) {
      throw Error(Code::denied, "Only the system user who owns the home can give commands.");
    }
    const auto [name, args] = command_in(request);
    respond(web::json_response(
        200, name == kAbout ? about_ : commands_.run(Actor::home_owner(), name, args)));
  } catch (const Error& refusal) {
    respond(web::json_response(refusal));
  } catch (const sql::Failure& fault) {
    respond(error(500, fault.what()));
  }
}

}  // namespace postern
