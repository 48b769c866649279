// The commands about tokens and what they may do.
#include "gateway/core/identity/passkeys.hpp"
#include "gateway/features/tokens/agent_tokens.hpp"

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

}  // namespace

Declarations AgentTokens::declare() {
  Declarations all{tools::identity(mail_), {&permission_}};
  const auto showing = [this](const Arguments& args) {
    return token_json(find(args.actor(), args.text("name")));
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
