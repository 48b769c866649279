// The agent's listener: REST, OpenAPI, MCP and the model route. Anyone who can connect supplies
// its input. It has no route that approves, and no session.
#pragma once

#include "gateway/features/models/models.hpp"
#include "gateway/features/registry/tool.hpp"
#include "gateway/frontends/agent/runner.hpp"

namespace postern {

class AgentService : public web::Service {
 public:
  AgentService(const Core& core, Runner& runner, Models& models, Strings hosts)
      : core_(core), runner_(runner), models_(models), hosts_(std::move(hosts)) {}

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

 private:
  void require_own_origin(const web::Request& request) const;
  std::shared_ptr<const Caller> model_caller(const web::Request& request);
  void route(const web::Request& request, const web::Respond& respond);

  const Core& core_;
  Runner& runner_;
  Models& models_;
  Strings hosts_;
};

// The REST routes of every tool, as OpenAPI 3.1.
json::object openapi(const std::vector<Tool>& tools);

}  // namespace postern
