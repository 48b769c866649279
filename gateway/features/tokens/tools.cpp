// The tools that concern the token itself.
#include "gateway/features/registry/declarations.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::tools {
namespace {

json::object whoami(Call& call) {
  const auto& caller = call.caller;
  json::array addresses;
  json::array accounts;
  for (const auto& box : call.gateway.mailboxes.of(caller)) {
    const auto& account = box->account;
    const auto& run = caller.authority.confinement;
    if (run && account.name != run->account) continue;
    for (const auto& address : account.own_addresses()) {
      if (!run || address.key() == run->address) addresses.emplace_back(address.str());
    }
    accounts.emplace_back(json::object{{"name", account.name},
                                       {"address", run ? run->address : account.address},
                                       {"display_name", account.display_name}});
  }
  return {{"user", caller.user.name},
          {"addresses", std::move(addresses)},
          {"accounts", std::move(accounts)},
          {"time_zone", caller.user.time_zone},
          {"working_hours", caller.user.working_hours},
          {"now", rfc3339(call.gateway.now())},
          {"token_name", caller.token().name},
          {"expires", to_value(caller.expires())},
          {"grant", join(policy::describe(caller.authority), " ")}};
}

json::object ask(Call& call) {
  auto& gateway = call.gateway;
  const auto request = call.request_key();
  if (const auto earlier = gateway.outbox.repeat(call.caller, request))
    return action_json(call, *earlier);
  const auto decision = PermissionKind::decide(call.caller);
  call.enforce(decision);
  auto proposal = gateway.permission.propose(call.caller, object_at(call.args, "grant"));
  proposal.reason = text_at(call.args, "reason");
  return action_json(call, gateway.outbox.propose(call.caller, request, decision, proposal));
}

json::object narrow(Call& call) {
  auto& tokens = call.gateway.tokens;
  const auto grant = policy::parse_grant_json(to_text(object_at(call.args, "grant"))).value();
  const auto secret = tokens.narrow(call.caller, grant);
  json::object result{{"token", secret}};
  if (const auto child = tokens.identify(secret)) {
    result["expires"] = to_value(child->expires());
    result["grant"] = join(policy::describe(child->authority), " ");
  }
  return result;
}

}  // namespace

std::vector<Tool> identity() {
  const Arg grant{.name = "grant",
                  .type = Arg::object,
                  .description = R"(Like {"mail":{"read":{"folders":["INBOX"]},)"
                                 R"("send":{"mode":"approve","recipients":["thread"]}}}.)",
                  .required = true};
  return {
      {.name = "whoami",
       .description = "Learn whose mail this is, the time now, and what you may do.",
       .run = whoami},
      {.name = "permission_request",
       .description = "Ask the owner for more rights: held, not granted, until approved.",
       .needs = policy::Ability::ask,
       .effect = Effect::proposes,
       .args = with_request_args({grant}),
       .run = ask,
       .judge = [](Call& call) { return PermissionKind::decide(call.caller); }},
      {.name = "token_narrow",
       .description = "Make a token for a helper. It can do only what both you and its grant may.",
       .effect = Effect::changes,
       .args = {grant},
       .run = narrow},
  };
}

}  // namespace postern::tools
