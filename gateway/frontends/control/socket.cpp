#include "gateway/frontends/control/socket.hpp"

#include <unistd.h>

#include "gateway/base/log.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/features/runs/sandbox/protocol.hpp"
#include "gateway/frontends/agent/service.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {

std::pair<std::string, json::object> ControlSocket::command_in(const web::Request& request) {
  auto args = parse_json(request.body).value();
  if (request.method != "POST" || !request.path.starts_with(kPath) || !args.is_object()) {
    throw invalid(cat("POST a JSON object to ", kPath, "NAME."));
  }
  return {request.path.substr(kPath.size()), std::move(args.get_object())};
}

ControlSocket::ControlSocket(Gateway& gateway, web::Server& server, json::object about)
    : gateway_(gateway), about_(std::move(about)) {
  // This process holds the home's lock, so any socket there is a dead one's.
  const auto path = gateway_.home.control_socket();
  ::unlink(path.c_str());
  server.listen_unix(path, *this);
}

ControlSocket::~ControlSocket() { ::unlink(gateway_.home.control_socket().c_str()); }

std::variant<std::size_t, web::Response> ControlSocket::admit(const web::Request& /*head*/) {
  return kLargestBody;
}

web::Response ControlSocket::error(int status, std::string_view message) {
  return json_response(status, error_object(invalid(std::string(message))));
}

void ControlSocket::handle(web::Request request, web::Respond respond) {
  try {
    if (request.peer_uid != ::geteuid() && request.peer_uid != 0U) {
      throw Error(Code::denied, "Only the system user who owns the home can give commands.");
    }
    const auto [name, args] = command_in(request);
    respond(json_response(200, name == kAbout ? about_ : control::run(gateway_, name, args)));
  } catch (const Error& refusal) {
    respond(json_response(Answer::of(refusal)));
  } catch (const sql::Failure& fault) {
    respond(error(500, fault.what()));
  }
}

RunSocket::RunSocket(const Home& home, web::Server& server, web::Service& agents)
    : path_(home.run_socket()) {
  ::unlink(path_.c_str());
  server.listen_unix(path_, agents);
  // Where that user cannot exist, root can start no sandbox either, and `run` says why.
  if (::geteuid() == 0 && ::chown(path_.c_str(), sandbox::kStranger, sandbox::kStranger) != 0) {
    log(Level::warning, "sandbox.unavailable",
        {{"problem",
          "The socket for runs cannot be given to the user that root's sandboxes run as."}});
  }
}

RunSocket::~RunSocket() { ::unlink(path_.c_str()); }

}  // namespace postern
