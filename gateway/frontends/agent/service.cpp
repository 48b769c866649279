#include "gateway/frontends/agent/service.hpp"

#include "gateway/features/models/route.hpp"
#include "web/api.hpp"

namespace postern {
namespace {

constexpr std::string_view kToolPath = "/v1/tools/";

Result<json::object> arguments_in(Result<json::value> parsed) {
  if (!parsed) return parsed.error();
  if (!parsed->is_object())
    return invalid("The body must be a JSON object of the tool's arguments.");
  return std::move(std::move(parsed).value().get_object());
}

json::object tool_list(const Registry& registry, const Caller& caller) {
  json::array tools;
  for (const auto& tool : registry.tools_of(caller)) {
    tools.emplace_back(json::object{{"name", tool->name},
                                    {"description", tool->description},
                                    {"input_schema", tool->schema()}});
  }
  return {{"tools", std::move(tools)}};
}

}  // namespace

web::Response AgentService::error(int status, std::string_view message) {
  const auto code = status == 413 || status == 431   ? Code::too_large
                    : status == 429 || status == 503 ? Code::limited
                                                     : Code::invalid;
  auto body = error_object(
      {code, cat(message, status == 413 ? " The setting is limits.request_bytes, or "
                                          "limits.attachment_request_bytes with attachments."
                                        : "")});
  if (status == 500) body["error"].get_object()["code"] = "internal";
  return web::json_response(status, body);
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
  bool to_model = false;
  try {
    require_own_origin(head);
    to_model = is_model_route(head.path);
    if (to_model) return models_.admit(*model_caller(head), head);
    const auto caller = runner_.authenticate(web::bearer_token(head));
    const auto& path = head.path;
    const bool may_attach =
        policy::has(caller->authority, policy::Ability::draft) &&
        (path == "/mcp" || path == "/v1/tools/mail_send" || path == "/v1/tools/mail_draft");
    const auto& settings = core_.settings;
    return static_cast<std::size_t>(may_attach ? settings.attachment_request_bytes
                                               : settings.request_bytes);
  } catch (const Error& refusal) {
    return to_model ? model_error(head.path, refusal) : web::json_response(refusal);
  }
}

void AgentService::handle(web::Request request, web::Respond respond) {
  bool to_model = false;
  try {
    require_own_origin(request);
    to_model = is_model_route(request.path);
    if (to_model) return models_.relay(*model_caller(request), request, respond);
    route(request, respond);
  } catch (const Error& refusal) {
    respond(to_model ? model_error(request.path, refusal) : web::json_response(refusal));
  }
}

bool AgentService::has_live_token(const web::Request& request) {
  const auto key = request.header("x-api-key");
  return runner_.is_live(web::bearer_token(request)) || (key && runner_.is_live(*key));
}

// Anthropic's clients may send both headers, and one of them may be left over from elsewhere.
std::shared_ptr<const Caller> AgentService::model_caller(const web::Request& request) {
  const auto key = request.header("x-api-key").value_or("");
  return runner_.authenticate(runner_.knows(key) ? std::string(key) : web::bearer_token(request));
}

void AgentService::route(web::Request& request, const web::Respond& respond) {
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
  if (path == "/healthz") return respond(web::json_response(200, {{"status", "ok"}}));
  if (path == "/openapi.json")
    return respond(web::json_response(200, openapi(runner_.registry.tools())));

  auto secret = web::bearer_token(request);
  const auto caller = runner_.authenticate(secret);
  // A paused token keeps its list, as over MCP, so that a client still has it afterwards.
  if (!posted) return respond(web::json_response(200, tool_list(runner_.registry, *caller)));
  const auto bytes = request.body.size();
  if (path != "/mcp" && trim(request.body).empty()) request.body = "{}";
  auto parsed = parse_json(request.body, static_cast<std::size_t>(core_.settings.json_depth));
  std::string().swap(request.body);  // An upload would be held twice for the rest of the call.
  if (path == "/mcp")
    return serve_mcp({runner_, *caller, secret, request, bytes}, std::move(parsed), respond);
  runner_.run(
      {std::move(secret), std::string(path.substr(kToolPath.size())),
       arguments_in(std::move(parsed)), bytes},
      [respond](const Answer& answer) { respond(web::json_response(answer.status, answer.body)); });
}

}  // namespace postern
