// The commands about tokens and what they may do.
#include "gateway/core/credentials/upstreams.hpp"
#include "gateway/core/identity/passkeys.hpp"
#include "gateway/features/tokens/agent_tokens.hpp"
#include "policy/upstream.hpp"

namespace postern {
namespace {

json::object token_json(const TokenInfo& info) {
  const auto& caller = info.caller;
  const auto& token = caller.token();
  return {{"name", token.name},
          {"user", caller.user.name},
          {"state", info.state},
          {"problem", info.problem},
          {"created", rfc3339(token.created)},
          {"expires", to_value(caller.expires())},
          {"grant", stored_object(token.grant)},
          {"words", to_array(policy::describe(caller.authority))}};
}

// A grant may name what is added later, but the name may as well be a slip.
Strings missing_names(sql::Connection& db, const Registry& registry, const Caller& caller) {
  const auto grant = policy::parse_grant_json(caller.token().grant).value();
  const auto exists = [&](std::string_view kind, const std::string& name) {
    return store::upstream_by_name(db, caller.user.id, kind, name).has_value();
  };
  Strings sentences;
  for (const auto& [kind, name] : upstreams_in(grant)) {
    auto sentence = cat("There is no ", kind, " named ", in_quotes(name),
                        ". Correct the grant, or add it with: postern ", kind, " add");
    if (!exists(kind, name) && !contains(sentences, sentence))
      sentences.push_back(std::move(sentence));
  }
  for (const auto& table : grant.upstreams) {
    if (!exists(Upstream::kMcp, table.name)) continue;
    for (const auto& tool : table.tools) {
      if (contains(tool, '*') ||
          registry.find_tool(caller, cat(table.name, policy::kToolSeparator, tool)))
        continue;
      sentences.push_back(cat("The upstream ", in_quotes(table.name), " has no tool named ",
                              in_quotes(tool), ". See its tools with: postern upstream review ",
                              table.name));
    }
  }
  return sentences;
}

}  // namespace

Declarations AgentTokens::declare() {
  Declarations all{tools::identity(mail_), {&permission_}};
  const auto showing = [this](const Arguments& args) {
    const auto info = find(args.actor(), args.text("name"));
    auto result = token_json(info);
    result["missing"] = to_array(missing_names(*core_.db.read(), registry_, info.caller));
    return result;
  };
  all.add({"token.create", "name grant", OpenTo::users}, [this, showing](const Arguments& args) {
    const auto actor = args.actor();
    // They have shown their password, and the dashboard would ask for the passkey too.
    if (!actor.owns_home() && approves_by_passkey(core_, actor.user())) {
      throw Error(
          Code::denied,
          cat(actor.user().name, " makes tokens only with a passkey, so a password cannot. ",
              "Make the token in the dashboard, under Agents. It shows the same lines."));
    }
    const auto secret = create(actor, args.text("name"), args.grant());
    auto result = showing(args);
    result["token"] = secret;
    return result;
  });
  all.add({"token.update", "name grant names_expiry"}, [this, showing](const Arguments& args) {
    update(args.actor(), args.text("name"), args.grant(), args.flag("names_expiry"));
    return showing(args);
  });
  all.add({"token.revoke", "name"}, [this](const Arguments& args) -> json::object {
    const auto ended = to_array(dependents(args.actor(), args.text("name")));
    const auto revoked = revoke(args.actor(), args.text("name"));
    return {{"dependents", ended}, {"tokens", revoked.tokens}, {"actions", revoked.actions}};
  });
  all.add({"token.list", ""}, [this](const Arguments& args) {
    return items_of(args.actors(), std::bind_front(&AgentTokens::list, this),
                    [](const Actor&, const TokenInfo& info) {
                      auto item = token_json(info);
                      item["automation"] = info.is_automation;
                      return item;
                    });
  });
  all.add(
      {"policy.explain", "token tool arguments"}, [this](const Arguments& args) -> json::object {
        const auto decision =
            explain(args.actor(), args.text("token"), args.text("tool"), args.object("arguments"));
        return {{"verdict", verdict_name(decision.verdict)},
                {"rule", decision.rule},
                {"message", decision.message}};
      });
  all.add({"token.show", "name"}, showing);
  return all;
}

}  // namespace postern
