// The routes by which a client that has only Postern's URL signs in. They stand before the agents'
// listener on the network, and anyone can call them. No sandbox has them.
#pragma once

#include "gateway/features/oauth/authorization_server.hpp"
#include "gateway/frontends/agent/service.hpp"

namespace postern {

class SignInService : public web::Service {
 public:
  SignInService(const Core& core, AuthorizationServer& server, AgentService& agents)
      : core_(core), server_(server), agents_(agents) {}

  web::Standing standing_of(const web::Request& request) override;
  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override {
    return agents_.error(status, message);
  }

 private:
  // As the client has typed it.
  std::string origin_for(const web::Request& request) const;
  web::Response answer(const web::Request& request);

  const Core& core_;
  AuthorizationServer& server_;
  AgentService& agents_;
};

}  // namespace postern
