// The control socket, by which commands reach the process that holds a home. It lies inside the
// home, and answers only the system user who runs that process, and root.
#pragma once

#include <utility>

#include "gateway/features/registry/registry.hpp"
#include "web/server/server.hpp"

namespace postern {

class ControlSocket : public web::Service, boost::noncopyable {
 public:
  static constexpr std::string_view kPath = "/v1/commands/";
  // The command that gives `about`.
  static constexpr std::string_view kAbout = "about";

  static constexpr std::size_t kLargestBody = std::size_t{16} << 20;

  // Its name and arguments. Throws Error for any other request.
  static std::pair<std::string, json::object> command_in(const web::Request& request);

  // `about` holds the `agent_url`, `dashboard_url` and `instance` of a process that serves.
  ControlSocket(const Home& home, const Registry& commands, web::Server& server,
                json::object about);
  ~ControlSocket() override;

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

 private:
  const std::string path_;
  const Registry& commands_;
  json::object about_;
};

}  // namespace postern
