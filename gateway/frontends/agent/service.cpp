#include "gateway/frontends/agent/service.hpp"

#include "gateway/base/hosts.hpp"
#include "gateway/features/models/relay.hpp"
#include "gateway/features/registry/tool.hpp"
#include "gateway/frontends/agent/mcp.hpp"
#include "gateway/frontends/agent/openapi.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {
namespace {

constexpr std::string_view kToolPath = "/v1/tools/";

Result<json::object> arguments_in(std::string_view body, std::size_t depth) {
  if (trim(body).empty()) return json::object();
  auto parsed = parse_json(body, depth);
  if (!parsed) return parsed.error();
  if (!parsed->is_object())
    return invalid("The body must be a JSON object of the tool's arguments.");
  return std::move(std::move(parsed).value().get_object());
}

json::object tool_list(const Caller& caller) {
  json::array tools;
  for (const auto* tool : tools_of(caller)) {
    tools.emplace_back(json::object{{"name", tool->name},
                                    {"description", tool->description},
                                    {"input_schema", input_schema(tool->args)}});
  }
  return {{"tools", std::move(tools)}};
}

}  // namespace

std::string bearer_token(const web::Request& request) {
  constexpr std::string_view kScheme = "Bearer ";
  const auto header = request.header("Authorization").value_or("");
  return istarts_with(header, kScheme) ? std::string(trim(header.substr(kScheme.size()))) : "";
}

web::Response json_response(int status, const json::object& body) {
  web::Response response{
      status, {{"Content-Type", "application/json"}, {"Cache-Control", "no-store"}}, to_text(body)};
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer realm=\"postern\"");
  return response;
}

web::Response json_response(const Answer& answer) {
  return json_response(answer.status, answer.body);
}

web::Response AgentService::error(int status, std::string_view message) {
  const auto code = status == 413 || status == 431 ? Code::too_large
                    : status == 503                ? Code::limited
                                                   : Code::invalid;
  auto body = error_object(
      {code, cat(message, status == 413 ? " The setting is limits.request_bytes, or "
                                          "limits.attachment_request_bytes with attachments."
                                        : "")});
  if (status == 500) body["error"].get_object()["code"] = "internal";
  return json_response(status, body);
}

void AgentService::require_own_origin(const web::Request& request) const {
  if (!is_own_host(request.header("Host").value_or(""), hosts_)) {
    throw Error(Code::denied,
                "This gateway is not known by the name in the Host header. Use its "
                "IP address, or add the name to serve.hosts in its settings.");
  }
  if (const auto origin = request.header("Origin"); origin && !is_local_origin(*origin, hosts_)) {
    throw Error(Code::denied, "Pages of other sites may not call this gateway.");
  }
}

std::variant<std::size_t, web::Response> AgentService::admit(const web::Request& head) {
  try {
    require_own_origin(head);
    if (is_model_route(head.path)) return admit_to_model(gateway_, runner_, head);
    const auto caller = runner_.authenticate(bearer_token(head));
    const auto& path = head.path;
    const bool may_attach =
        policy::has(caller->authority, policy::Ability::draft) &&
        (path == "/mcp" || path == "/v1/tools/mail_send" || path == "/v1/tools/mail_draft");
    const auto& settings = gateway_.settings;
    return static_cast<std::size_t>(may_attach ? settings.attachment_request_bytes
                                               : settings.request_bytes);
  } catch (const Error& refusal) {
    return json_response(Answer::of(refusal));
  }
}

void AgentService::handle(web::Request request, web::Respond respond) {
  try {
    require_own_origin(request);
    if (is_model_route(request.path)) return relay_to_model(gateway_, runner_, request, respond);
    route(request, respond);
  } catch (const Error& refusal) {
    respond(json_response(Answer::of(refusal)));
  }
}

void AgentService::route(const web::Request& request, const web::Respond& respond) {
  const std::string_view path = request.path;
  const bool posted = path == "/mcp" || path.starts_with(kToolPath);
  if (!posted && path != "/healthz" && path != "/openapi.json" && path != "/v1/tools") {
    throw Error(Code::not_found,
                "There is no such route on the agent's listener. MCP is at /mcp, "
                "and /openapi.json describes the rest.");
  }
  if (posted ? request.method != "POST" : request.method != "GET" && request.method != "HEAD") {
    const std::string allowed = posted ? "POST" : "GET";
    auto response = error(405, cat("Use ", allowed, " on this route."));
    response.headers.emplace_back("Allow", allowed);
    return respond(std::move(response));
  }
  if (path == "/healthz") return respond(json_response(200, {{"status", "ok"}}));
  if (path == "/openapi.json") return respond(json_response(200, openapi()));

  auto secret = bearer_token(request);
  const auto caller = runner_.authenticate(secret);
  const auto depth = static_cast<std::size_t>(gateway_.settings.json_depth);
  if (path == "/mcp") return serve_mcp({runner_, *caller, secret, request, depth}, respond);
  if (!posted) {
    if (const auto refusal = caller->refusal(gateway_.now())) throw Error(*refusal);
    return respond(json_response(200, tool_list(*caller)));
  }
  runner_.run({std::move(secret), std::string(path.substr(kToolPath.size())),
               arguments_in(request.body, depth), request.body.size()},
              [respond](const Answer& answer) { respond(json_response(answer)); });
}

}  // namespace postern
