#include "gateway/features/tokens/agent_tokens.hpp"

#include "gateway/core/approval/standing.hpp"
#include "gateway/features/automation/store.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/runs/store.hpp"
#include "policy/wording.hpp"

namespace postern {

void AgentTokens::update(const Actor& actor, std::string_view name, policy::Grant grant,
                         bool names_expiry, bool renew) {
  if (find(actor, name).is_automation) {
    grant.may_ask = false;
    if (!names_expiry) grant.expires.reset();
  }
  tokens_.update(actor.user(), name, std::move(grant), renew);
}

Strings AgentTokens::dependents(const Actor& actor, std::string_view name) const {
  const auto info = find(actor, name);
  const auto& token = info.caller.token();
  const auto db = core_.db.read();
  Strings all, children;
  if (info.is_automation) {
    const auto standing = std::ssize(store::standings(*db, token.id));
    all.push_back(cat("The automation ", token.name, " goes with it",
                      standing > 0 ? cat(", and its ", counted(standing, "standing approval")) : "",
                      "."));
  }
  for (const auto& other : store::token_and_descendants(*db, token.id)) {
    if (other.id != token.id && !other.run_id && !other.revoked && !other.has_expired(core_.now()))
      children.push_back(other.name);
  }
  if (!children.empty())
    all.push_back(cat("These were narrowed from it, and end too: ", policy::listed(children), "."));
  return all;
}

AgentTokens::Revoked AgentTokens::revoke(const Actor& actor, std::string_view name) {
  return core_.db.write([&](Tx& tx) {
    const auto ids = tokens_.revoke(tx, actor.user(), name);
    return Revoked{ids.size(), outbox_.stop_revoked(tx, actor.user().id, ids)};
  });
}

TokenInfo AgentTokens::find(const Actor& actor, std::string_view name) const {
  return find(actor, tokens_.require(*core_.db.read(), actor.user(), name).id).value();
}

std::optional<TokenInfo> AgentTokens::find(const Actor& actor, std::int64_t id) const {
  const auto db = core_.db.read();
  const auto caller = load_caller(*db, id, core_.now());
  if (!caller || caller->user.id != actor.user().id) return std::nullopt;
  const bool expired = caller->has_expired(core_.now());
  return TokenInfo{*caller,
                   caller->revoked() ? "revoked"
                   : expired         ? "expired"
                                     : "active",
                   store::automation_by_id(*db, id).has_value(), lost_accounts_words(*db, *caller)};
}

std::vector<TokenInfo> AgentTokens::list(const Actor& actor) const {
  const auto db = core_.db.read();
  std::vector<TokenInfo> all;
  for (const auto& token : store::tokens(*db, actor.user().id)) {
    auto info = find(actor, token.id);
    // Each run has one, and the audit log has its history.
    if (info && (info->state == "active" || !store::is_sandboxed(*db, token.id)))
      all.push_back(std::move(*info));
  }
  return all;
}

policy::Decision AgentTokens::explain(const Actor& actor, std::string_view token,
                                      std::string_view tool_name, json::object args) const {
  const auto caller = find(actor, token).caller;
  const auto tool = registry_.find_tool(caller, tool_name);
  if (tool == nullptr) throw registry_.no_such_tool(caller, tool_name);
  if (const auto refusal = caller.refusal(core_.now())) {
    return {policy::Verdict::deny, refusal->code() == Code::denied ? "pause" : "expires",
            refusal->what()};
  }
  auto use = registry_.may_use(caller, *tool);
  if (use.verdict == policy::Verdict::deny || !tool->judge) return use;
  tool->check(args);
  DryRun call(registry_, caller, *tool, args, {});
  try {
    return tool->judge(call);
  } catch (const Error& error) {
    if (error.code() == Code::invalid) throw;
    return {policy::Verdict::deny, std::string(code_name(error.code())), error.what()};
  }
}

}  // namespace postern
