#include "connectors/mcp/session.hpp"

#include "connectors/mcp/wire.hpp"

namespace postern::mcp {
namespace {

// An older server may pass over a method that it does not know in silence.
constexpr Seconds kProbeTime{3};
constexpr std::size_t kMostPages = 100, kMostTools = 1000, kLongestList = std::size_t{4} << 20;

json::object client_info() { return {{"name", "postern"}, {"version", "1"}}; }

std::string complaint_in(const json::object& reply) {
  return text_at(object_at(reply, "error"), "message");
}

const json::object& result_in(const json::object& reply, std::string_view asked) {
  if (const auto* result = reply.if_contains("result"); result != nullptr && result->is_object())
    return result->get_object();
  const auto said = complaint_in(reply);
  throw Error(Code::upstream, cat("It did not ", asked, "."))
      .with_hint(said.empty() ? "" : " It said: " + said);
}

json::object error_result(const std::string& words) {
  return {{"isError", true},
          {"content", json::array(1, json::object{{"type", "text"}, {"text", words}})}};
}

}  // namespace

Error timed_out() { return {Code::upstream, "It did not answer in time (limits.upstream_time)."}; }

Error too_large(std::size_t most) {
  return {Code::too_large,
          cat("It sent more than ", most, " bytes at once (limits.http_response_bytes).")};
}

std::string cancellation(std::int64_t id) {
  return to_text(json::object{{"jsonrpc", "2.0"},
                              {"method", "notifications/cancelled"},
                              {"params", json::object{{"requestId", id}}}});
}

Session::Session(const Connect& connect, Seconds patience)
    : patience_(patience), transport_(connect()) {
  const auto deadline = net::after(patience);
  if (discover(net::after(std::min<net::Duration>(kProbeTime, net::Duration(patience) / 2))))
    return;
  // Some older programs end at a first message that they do not know.
  if (!transport_->is_open()) transport_ = connect();

  try {
    version_ = text_at(result_in(initialize(deadline), "accept the handshake"), "protocolVersion");
  } catch (const Error& error) {
    // One of the newer generation may only have been slow to start.
    if (error.code() != Code::unauthorized && transport_->is_open() &&
        net::Clock::now() < deadline && discover(deadline))
      return;
    throw;
  }
  if (!contains(kLegacy, version_))
    throw Error(Code::upstream, "It speaks no revision of MCP that Postern does.");
  transport_->exchange(message("notifications/initialized", {}, deadline));
}

bool Session::discover(net::Deadline deadline) {
  version_ = kModern;
  try {
    const auto reply = transport_->exchange(message("server/discover", {}, deadline));
    if (contains(strings_at(object_at(reply, "result"), "supportedVersions"), kModern)) return true;
  } catch (const Error& error) {
    if (error.code() == Code::unauthorized || error.code() == Code::denied) throw;
  }
  version_.clear();
  return false;
}

json::object Session::initialize(net::Deadline deadline) {
  return transport_->exchange(message("initialize",
                                      {{"protocolVersion", kLegacy.front()},
                                       {"capabilities", json::object()},
                                       {"clientInfo", client_info()}},
                                      deadline));
}

Outgoing Session::message(std::string_view method, json::object params, net::Deadline deadline,
                          std::string_view arguments) {
  Outgoing outgoing{.id = method.starts_with("notifications/") ? 0 : ++last_id_,
                    .method = std::string(method),
                    .deadline = deadline};
  if (!version_.empty()) outgoing.headers.emplace_back("MCP-Protocol-Version", version_);
  if (version_ == kModern) {
    outgoing.headers.emplace_back("Mcp-Method", method);
    if (const auto name = optional_text(params, "name"))
      outgoing.headers.emplace_back("Mcp-Name", header_text(*name));
    params["_meta"] = json::object{{kVersionKey, kModern},
                                   {kCapabilitiesKey, json::object()},
                                   {"io.modelcontextprotocol/clientInfo", client_info()}};
  }
  auto written = to_text(params);
  if (!arguments.empty()) written.insert(written.size() - 1, cat(R"(,"arguments":)", arguments));
  outgoing.text =
      cat(R"({"jsonrpc":"2.0",)", outgoing.id == 0 ? "" : cat(R"("id":)", outgoing.id, ','),
          R"("method":")", method, R"(","params":)", written, '}');
  return outgoing;
}

json::array Session::list_tools() {
  const auto deadline = net::after(patience_);
  json::array tools;
  json::object params;
  for (std::size_t page = 0, bytes = 0; page < kMostPages; ++page) {
    const auto reply = transport_->exchange(message("tools/list", params, deadline));
    const auto& result = result_in(reply, "list its tools");
    const auto* listed = result.if_contains("tools");
    if (listed == nullptr || !listed->is_array())
      throw Error(Code::upstream, "Its list of tools is no list.");
    bytes += to_text(*listed).size();
    tools.insert(tools.end(), listed->get_array().begin(), listed->get_array().end());
    if (tools.size() > kMostTools || bytes > kLongestList) break;
    const auto cursor = text_at(result, "nextCursor");
    if (cursor.empty()) return tools;
    params["cursor"] = cursor;
  }
  throw Error(Code::too_large, cat("Its list of tools has more than ", kMostTools, " tools, ",
                                   kMostPages, " pages or ", kLongestList, " bytes."));
}

json::object Session::call(const ToolCall& call, std::function<void()> before_writing) {
  auto outgoing =
      message("tools/call", {{"name", call.name}}, net::after(patience_), call.arguments);
  outgoing.before_writing = std::move(before_writing);
  if (version_ == kModern)
    outgoing.headers.insert(outgoing.headers.end(), call.headers.begin(), call.headers.end());
  auto reply = transport_->exchange(outgoing);
  if (!object_at(reply, "error").empty())
    return error_result("The server refused the call: " + complaint_in(reply));
  const auto& result = result_in(reply, "give a result");
  if (optional_text(result, "resultType").value_or("complete") != "complete")
    return error_result(
        "The server asks for more input before it goes on. Postern gives it none, since nobody has "
        "approved any.");
  const auto* content = result.if_contains("content");
  if (content != nullptr ? !content->is_array() : !result.contains("structuredContent"))
    throw Error(Code::upstream, "Its result is not one of MCP.");
  return std::move(reply["result"].get_object());
}

}  // namespace postern::mcp
