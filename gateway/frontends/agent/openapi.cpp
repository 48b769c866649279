#include "gateway/frontends/agent/service.hpp"

namespace postern {
namespace {

constexpr std::string_view kFrame = R"({
  "openapi": "3.1.0",
  "info": {
    "title": "Postern",
    "version": ")" POSTERN_VERSION R"(",
    "description": "An agent's tools for its owner's mail. A token can use only those that its grant covers."
  },
  "security": [{"token": []}],
  "components": {
    "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    "responses": {
      "Result": {
        "description": "The result.",
        "content": {"application/json": {"schema": {"type": "object"}}}
      },
      "Error": {
        "description": "400 invalid, 401 unauthorized, 403 denied, 404 not_found, 409 conflict, 413 too_large, 429 limited, 500 internal or 502 upstream.",
        "content": {"application/json": {"schema": {
          "type": "object", "required": ["error"],
          "properties": {"error": {
            "type": "object", "required": ["code", "message"],
            "properties": {"code": {"type": "string"}, "message": {"type": "string"}}
          }}
        }}}
      }
    }
  }
})";

json::object operation(std::string_view id, std::string_view description) {
  const auto named = [](std::string_view name) {
    return json::object{{"$ref", cat("#/components/responses/", name)}};
  };
  return {{"operationId", id},
          {"description", description},
          {"responses", json::object{{"200", named("Result")}, {"default", named("Error")}}}};
}

}  // namespace

json::object openapi(const std::vector<Tool>& tools) {
  json::object paths;
  auto health = operation("health", "Learn whether the gateway is serving.");
  health["security"] = json::array();
  paths["/healthz"] = json::object{{"get", std::move(health)}};
  paths["/v1/tools"] =
      json::object{{"get", operation("tools", "List the tools that this token can use.")}};
  for (const auto& tool : tools) {
    auto post = operation(tool.name, tool.description);
    const json::object media{{"schema", input_schema(tool.args)}};
    post["requestBody"] = json::object{{"content", json::object{{"application/json", media}}}};
    paths[cat("/v1/tools/", tool.name)] = json::object{{"post", std::move(post)}};
  }
  auto document = stored_object(kFrame);
  document["paths"] = std::move(paths);
  return document;
}

}  // namespace postern
