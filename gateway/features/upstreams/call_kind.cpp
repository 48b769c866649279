#include "gateway/features/upstreams/call_kind.hpp"

#include "policy/upstream.hpp"

namespace postern {
namespace {

// An approved call has the tools listed again first. One that is allowed takes a list this recent.
constexpr Seconds kRecentList{2};

// Throws unless the server still offers the tool for which the call was made.
const Definition& same_definition(const Catalog& catalog, const UpstreamCall& call) {
  const auto* tool = catalog.usable(call.tool);
  if (tool != nullptr && tool->hash == call.definition) return *tool;
  throw Error(Code::conflict, "It has changed or removed this tool since the call was made.");
}

}  // namespace

policy::Decision UpstreamKind::recheck(const Caller& caller, const Content& content) {
  const auto call = UpstreamCall::read(content);
  return policy::decide_tool(caller.authority, call.server, call.tool).decision;
}

UpstreamServers::Server UpstreamKind::server_of(const Action& action,
                                                const UpstreamCall& call) const {
  auto server = servers_.named(action.user_id, call.server);
  return server && server->record.id == call.server_id ? server : nullptr;
}

Outcome UpstreamKind::run(const ApprovedStep& step) {
  const auto& action = step.action();
  const auto call = UpstreamCall::read(step.content());
  const auto server = server_of(action, call);
  if (!server) return {Outcome::failed, "Its server was removed, so nothing was sent."};
  // The agent is told no more than this. What the server said may be of other calls.
  const auto words = [&](const Error& error, std::string_view outcome) {
    return cat("The MCP server ", call.server, " has a problem. ", error.plain(), ' ', outcome);
  };

  bool committing = false, sent = false;
  try {
    const auto under_way = server->admit();
    const auto link = server->connection(action.is_unheld() ? kRecentList : Seconds(0));
    const auto catalog = server->catalog();
    const auto& tool = same_definition(*catalog, call);
    const mcp::ToolCall wire{
        text_at(tool.whole, "name"), call.arguments,
        mcp::argument_headers(tool.schema(), stored_object(call.arguments)).value()};
    const auto last_check = [&] {
      same_definition(*server->catalog(), call);
      committing = true;
    };
    const auto result = link->call(step, wire, last_check, sent);
    responses_.keep(action,
                    stored_result(result, static_cast<std::size_t>(core_.settings.text_bytes)));
    server->note_problem("");
    return {.amiss = flag_at(result, "isError")};
  } catch (const mcp::Refused& refused) {
    server->note_problem(refused.what());
    return {Outcome::failed, words(refused, "The call was not carried out.")};
  } catch (const Error& error) {
    if (sent) {
      server->note_problem(error.what());
      return {Outcome::unknown, words(error, "The call may have been carried out.")};
    }
    if (committing) throw;  // The dispatcher has objected.
    // The agent waits for an allowed call, and can ask again. An approval is worth keeping.
    const bool passing = error.code() == Code::upstream || error.code() == Code::unauthorized;
    return {passing && !action.is_unheld() ? Outcome::retry : Outcome::failed,
            words(error, "Nothing was sent.")};
  }
}

void UpstreamKind::report(const Action& action, Call& call, json::object& result) {
  const auto& server = action.recipients.at(0);
  result["tool"] = cat(server, policy::kToolSeparator, action.title);
  if (action.version > 1) result["edited"] = true;
  const bool is_own_call = call.tool.foreign_schema.has_value();
  if (is_own_call && (action.state == State::failed || action.state == State::unknown))
    result["isError"] = true;
  // Lists of actions give no results.
  if (action.state != State::done || !(is_own_call || call.args.contains("action_id"))) return;

  const auto offset = is_own_call ? 0 : integer_at(call.args, "offset").value_or(0);
  const auto stored = responses_.page(call, action, server, offset);
  if (!stored) {
    result["notes"] = json::array{"No result is kept for this call."};
    return;
  }
  auto response = offset == 0 ? stored_object(stored->headers)
                              : json::object{{"content", json::array()}, {"paged", true}};
  if (response.erase("paged") > 0) {
    auto& blocks = response["content"].as_array();
    blocks.emplace(blocks.begin(), json::object{{"type", "text"}, {"text", stored->body}});
    if (const auto end = offset + std::ssize(stored->body); end < stored->size) {
      result["next_offset"] = end;
      result["message"] =
          "Carried out. For the rest of its text, call action_status with next_offset.";
    }
  }
  if (const auto* structured = response.if_contains("structuredContent"))
    note_answer_read(call, server, to_text(*structured));
  if (stored->status == kToolFailed) response["isError"] = true;
  result["untrusted"] = Responses::kUntrusted;
  if (is_own_call && action.is_unheld()) {
    for (auto& member : response) result[member.key()] = std::move(member.value());
  } else {
    result["response"] = std::move(response);
  }
}

}  // namespace postern
