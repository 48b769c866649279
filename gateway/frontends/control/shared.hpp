// The sockets that serve.shared_folder opens to system users who do not own the home.
#pragma once

#include <memory>

#include "gateway/features/registry/registry.hpp"
#include "web/server/server.hpp"

namespace postern {

// Serves the few commands of `connect`, `run` and `actions`, each for the one user whose password
// or token came with it. Beside it lies a socket for the sandboxes, with what the agents' listener
// serves.
class SharedSocket : public web::Service, boost::noncopyable {
 public:
  static constexpr const char* kName = "users.sock";
  // The command that trades `user` and `password` for a `ticket`. Every other needs that, or an
  // agent's token, as its bearer token.
  static constexpr std::string_view kLogin = "login";
  // The command that gives the `url` and `ca_file` of the agents' listener.
  static constexpr std::string_view kAddress = "address";

  // Does nothing if the setting is empty. Throws Error.
  SharedSocket(Core& core, Tokens& tokens, Logins& logins, RateLimits& rate_limits,
               const Registry& commands, web::Server& server, web::Service& agents);
  ~SharedSocket() override;

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

 private:
  struct Claim;

  Actor identify(const web::Request& request) const;

  Core& core_;
  Tokens& tokens_;
  Logins& logins_;
  RateLimits& rate_limits_;
  const Registry& commands_;
  std::unique_ptr<Claim> claim_;
};

}  // namespace postern
