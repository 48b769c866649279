// The agent's listener: REST, OpenAPI, MCP and the model route. Anyone who can connect supplies
// its input. It has no route that approves, and no session.
#pragma once

#include "gateway/features/models/models.hpp"
#include "gateway/frontends/agent/runner.hpp"
#include "web/http.hpp"

namespace postern {

// MCP over Streamable HTTP, in the 2026-07-28 revision and the older ones. Answers are plain JSON,
// and there are no sessions: the token is all the state there is.
struct McpPost {
  Runner& runner;
  const Caller& caller;
  const std::string& secret;
  const web::Request& request;
  std::size_t bytes;  // Of its body.
};

void serve_mcp(const McpPost& post, Result<json::value> parsed, const web::Respond& respond);

class AgentService : public web::Service {
 public:
  AgentService(const Core& core, Runner& runner, Models& models, Strings hosts)
      : core_(core), runner_(runner), models_(models), hosts_(std::move(hosts)) {}

  std::variant<std::size_t, web::Response> admit(const web::Request& head) override;
  void handle(web::Request request, web::Respond respond) override;
  web::Response error(int status, std::string_view message) override;

  // Throws `denied` for another site's page, and for a name that is not this listener's.
  void require_own_origin(const web::Request& request) const;
  bool has_live_token(const web::Request& request);

 private:
  std::shared_ptr<const Caller> model_caller(const web::Request& request);
  void route(web::Request& request, const web::Respond& respond);

  const Core& core_;
  Runner& runner_;
  Models& models_;
  Strings hosts_;
};

// The REST routes of every tool, as OpenAPI 3.1.
json::object openapi(const std::vector<Tool>& tools);

}  // namespace postern
