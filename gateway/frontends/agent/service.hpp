// The agent's listener: REST, OpenAPI, MCP and the model route. Anyone who can connect supplies
// its input. It has no route that approves, and no session.
#pragma once

#include "gateway/frontends/agent/runner.hpp"
#include "web/http.hpp"

namespace postern {

// Empty if the request has none.
std::string bearer_token(const web::Request& request);
web::Response json_response(int status, const json::object& body);
web::Response json_response(const Answer& answer);

class AgentService : public web::Service {
 public:
  AgentService(Gateway& gateway, Runner::Post post, Strings hosts)
      : gateway_(gateway), runner_(gateway, std::move(post)), hosts_(std::move(hosts)) {}

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

 private:
  void require_own_origin(const web::Request& request) const;
  void route(const web::Request& request, const web::Respond& respond);

  Gateway& gateway_;
  Runner runner_;
  Strings hosts_;
};

}  // namespace postern
