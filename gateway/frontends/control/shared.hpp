// The sockets that serve.shared_folder opens to system users who do not own the home.
#pragma once

#include <memory>
#include <string_view>

#include "web/server/server.hpp"

namespace postern {

struct Gateway;

// Serves the few commands of `run` and `actions`, each for the one user whose password or token
// came with it. Beside it lies a socket for the sandboxes, with what the agents' listener serves.
class SharedSocket : public web::Service {
 public:
  static constexpr const char* kName = "users.sock";
  // The command that trades `user` and `password` for a `ticket`. Every other needs that, or an
  // agent's token, as its bearer token.
  static constexpr std::string_view kLogin = "login";

  // Does nothing if the setting is empty. Throws Error.
  SharedSocket(Gateway& gateway, web::Server& server, web::Service& agents);
  SharedSocket(const SharedSocket&) = delete;
  SharedSocket& operator=(const SharedSocket&) = delete;
  ~SharedSocket() override;

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

 private:
  struct Claim;

  Gateway& gateway_;
  std::unique_ptr<Claim> claim_;
};

}  // namespace postern
