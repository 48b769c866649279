#include "gateway/features/upstreams/agent_upstreams.hpp"

#include "gateway/core/identity/limits.hpp"
#include "gateway/features/upstreams/call.hpp"
#include "policy/upstream.hpp"

namespace postern {
namespace {

constexpr std::string_view kHeldNotice =
    "[Postern holds each call for its owner's approval, and gives an action_id. action_status has "
    "the result once it is done.] ";

// A Tool only views its words, so this holds them.
struct ForeignTool : Tool, boost::noncopyable {
  std::string full_name, words;
};

// Those of `reason` and `idempotency_key` that the tool does not have itself.
std::vector<Arg> own_arguments(const Definition& tool) {
  auto own = with_request_args({});
  std::erase_if(own, [&](const Arg& arg) { return tool.declares(arg.name); });
  return own;
}

json::object call_foreign_tool(Call& call, const Upstream& server, const Definition& tool) {
  const auto own = own_arguments(tool);
  json::object ours, arguments;
  for (const auto& member : call.args) {
    const bool is_ours =
        std::ranges::find(own, std::string_view(member.key()), &Arg::name) != own.end();
    (is_ours ? ours : arguments)[member.key()] = member.value();
  }
  check_arguments(own, ours);

  const auto charged = policy::decide_tool(call.caller.authority, server.name, tool.name);
  call.enforce(charged.decision);
  auto action = call.repeated();
  if (!action) {
    const auto also = [&](Tx& tx, const Action& made) {
      if (store::upstream_by_name(tx.db, server.user_id, Upstream::kMcp, server.name)
              .value_or(Upstream())
              .id != server.id)
        throw Error(Code::conflict, "The server has just been removed or replaced. Ask again.");
      spend_budgets(tx, call.caller, charged.budgets, made.created);
    };
    action = call.propose(charged.decision,
                          {.kind = UpstreamCall::kKind,
                           .content = UpstreamCall{server.id, server.name, tool.name, tool.hash,
                                                   UpstreamCall::text_of(arguments)}
                                          .content(),
                           .also = also,
                           .run_by_its_call = true,
                           .upstream_id = server.id});
  }
  // The dispatcher's own thread may get there first, and then the call waits for that.
  if (action->is_unheld()) call.run_now(*action);
  return call.follow(action->id, call.settings.upstream_time, false);
}

// `tool` lies in the catalog.
ToolRef offered_tool(const UpstreamServers::Server& server,
                     const std::shared_ptr<const Catalog>& catalog, const Definition& tool,
                     bool is_held) {
  const auto made = std::make_shared<ForeignTool>();
  made->name = made->full_name = cat(server->record.name, policy::kToolSeparator, tool.name);
  made->description = made->words =
      cat(is_held ? kHeldNotice : "", text_at(tool.whole, "description"));
  made->needs = policy::Ability::upstream;
  made->effect = Effect::proposes;
  auto& schema = made->foreign_schema.emplace(tool.schema());
  if (is_held) {
    const auto own = input_schema(own_arguments(tool));
    auto properties = object_at(schema, "properties");
    for (const auto& member : object_at(own, "properties"))
      properties[member.key()] = member.value();
    schema["properties"] = std::move(properties);
  }
  made->run = [server, catalog, &tool](Call& call) {
    return call_foreign_tool(call, server->record, tool);
  };
  made->judge = [server, catalog, &tool](Call& call) {
    return policy::decide_tool(call.caller.authority, server->record.name, tool.name).decision;
  };
  return made;
}

// What a call meets that cannot be made. The name that an agent made up does not go on record.
ToolRef missing_tool(const std::function<policy::Decision(Call&)>& refuse) {
  return std::make_shared<const Tool>(Tool{.name = "upstream_tool",
                                           .effect = Effect::proposes,
                                           .run =
                                               [refuse](Call& call) {
                                                 call.enforce(refuse(call));
                                                 return json::object();
                                               },
                                           .judge = refuse,
                                           .foreign_schema = json::object()});
}

}  // namespace

std::vector<ToolRef> AgentUpstreams::tools_of(const Caller& caller) const {
  std::vector<ToolRef> tools;
  if (!policy::has(caller.authority, policy::Ability::upstream)) return tools;
  for (const auto& server : servers_.of(caller.user.id)) {
    const auto catalog = server->catalog();
    for (const auto& tool : catalog->pinned.tools) {
      const auto verdict =
          policy::decide_tool(caller.authority, server->record.name, tool.name).decision.verdict;
      if (verdict != policy::Verdict::deny && catalog->usable(tool.name) != nullptr)
        tools.push_back(offered_tool(server, catalog, tool, verdict == policy::Verdict::hold));
    }
  }
  return tools;
}

ToolRef AgentUpstreams::find(const Caller& caller, std::string_view name) const {
  const auto cut = name.find(policy::kToolSeparator);
  if (cut == npos) return nullptr;
  const auto tool_name = name.substr(cut + policy::kToolSeparator.size());
  const auto server = servers_.named(caller.user.id, name.substr(0, cut));
  const auto catalog = server ? server->catalog() : std::make_shared<const Catalog>();
  const bool is_pinned = catalog->pinned.find(tool_name) != nullptr;
  auto decision = policy::decide_tool(caller.authority, name.substr(0, cut), tool_name).decision;
  if (decision.verdict != policy::Verdict::deny) {
    if (const auto* tool = catalog->usable(tool_name))
      return offered_tool(server, catalog, *tool, false);
    if (!is_pinned) return nullptr;
    decision = {policy::Verdict::deny, "upstream.pin",
                "Its server has changed or removed this tool. It stays hidden until the owner has "
                "reviewed that."};
  }
  return missing_tool(
      [decision, known = is_pinned ? Strings{std::string(name)} : Strings()](Call& call) {
        call.record.ids = known;
        return decision;
      });
}

}  // namespace postern
