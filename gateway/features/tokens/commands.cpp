// The commands about tokens and what they may do.
#include "gateway/features/automation/store.hpp"
#include "gateway/features/registry/command.hpp"
#include "gateway/features/registry/tool.hpp"
#include "gateway/features/runs/store.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {
namespace {

policy::Grant grant_in(const json::object& args) {
  return policy::parse_grant_json(text_at(args, "grant")).value();
}

json::object token_json(const Caller& caller, Time now) {
  const auto& token = caller.token();
  const auto expires = caller.expires();
  const bool expired = expires && *expires <= now;
  return {{"name", token.name},
          {"user", caller.user.name},
          {"state", caller.revoked() ? "revoked"
                    : expired        ? "expired"
                                     : "active"},
          {"created", rfc3339(token.created)},
          {"expires", to_value(expires)},
          {"grant", stored_object(token.grant)},
          {"words", to_array(policy::describe(caller.authority))}};
}

Caller caller_named(Gateway& gateway, const User& user, std::string_view name) {
  const auto db = gateway.db.read();
  return load_caller(*db, gateway.tokens.require(*db, user, name).id, gateway.now()).value();
}

json::object create(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto name = text_at(args, "name");
  const auto secret = gateway.tokens.create(user, name, grant_in(args));
  auto result = token_json(caller_named(gateway, user, name), gateway.now());
  result["token"] = secret;
  return result;
}

json::object update(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto name = text_at(args, "name");
  auto grant = grant_in(args);
  const auto id = caller_named(gateway, user, name).token().id;
  if (store::automation_by_id(*gateway.db.read(), id)) {
    grant.may_ask = false;
    if (!flag_at(args, "names_expiry")) grant.expires.reset();
  }
  gateway.tokens.update(user, name, grant);
  return token_json(caller_named(gateway, user, name), gateway.now());
}

json::object show(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  return token_json(caller_named(gateway, user, text_at(args, "name")), gateway.now());
}

json::object revoke(Gateway& gateway, const json::object& args) {
  return gateway.db.write([&](Tx& tx) -> json::object {
    const auto user = chosen_user(tx.db, args);
    const auto ids = gateway.tokens.revoke(tx, user, text_at(args, "name"));
    const auto stopped = gateway.outbox.stop_waiting(
        tx, user.id,
        [&](const Action& action) { return !action.by_owner && contains(ids, action.token_id); },
        "Its token was revoked.");
    return {{"tokens", ids.size()}, {"actions", stopped}};
  });
}

json::object list(Gateway& gateway, const json::object& args) {
  const auto db = gateway.db.read();
  const sql::Transaction snapshot(*db);
  const auto now = gateway.now();
  json::array items;
  for (const auto& user : chosen_users(*db, args)) {
    for (const auto& token : store::tokens(*db, user.id)) {
      auto item = token_json(load_caller(*db, token.id, now).value(), now);
      // Each run has one, and the audit log has its history.
      if (text_at(item, "state") != "active" && store::is_sandboxed(*db, token.id)) continue;
      item["automation"] = store::automation_by_id(*db, token.id).has_value();
      items.emplace_back(std::move(item));
    }
  }
  return {{"items", std::move(items)}};
}

// The checks of a real call, in their order, with no effect and no record.
policy::Decision judge(Gateway& gateway, const Caller& caller, std::string_view name,
                       json::object args) {
  const auto* tool = find_tool(name);
  if (tool == nullptr) throw no_such_tool(caller, name);
  if (const auto refusal = caller.refusal(gateway.now())) {
    return {policy::Verdict::deny, refusal->code() == Code::denied ? "pause" : "expires",
            refusal->what()};
  }
  auto use = may_use(caller, *tool);
  if (use.verdict == policy::Verdict::deny || tool->judge == nullptr) return use;
  check_arguments(tool->args, args);
  Call call{gateway, caller, *tool, args};
  try {
    return tool->judge(call);
  } catch (const Error& error) {
    if (error.code() == Code::invalid) throw;
    return {policy::Verdict::deny, std::string(code_name(error.code())), error.what()};
  }
}

json::object explain(Gateway& gateway, const json::object& args) {
  const auto user = chosen_user(*gateway.db.read(), args);
  const auto decision = judge(gateway, caller_named(gateway, user, text_at(args, "token")),
                              text_at(args, "tool"), object_at(args, "arguments"));
  return {{"verdict", verdict_name(decision.verdict)},
          {"rule", decision.rule},
          {"message", decision.message}};
}

}  // namespace

std::vector<Handler> token_commands() {
  return {{"token.create", create}, {"token.update", update}, {"token.revoke", revoke},
          {"token.list", list},     {"token.show", show},     {"policy.explain", explain}};
}

}  // namespace postern::control
