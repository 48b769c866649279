#include "gateway/features/tokens/agent_tokens.hpp"

namespace postern::tools {
namespace {

json::object whoami(Call& call, const AgentMail& mail) {
  const auto& caller = call.caller;
  json::array addresses;
  json::array accounts;
  for (const auto& account : mail.accounts(call)) {
    for (const auto& address : account.addresses) addresses.emplace_back(address);
    accounts.emplace_back(json::object{{"name", account.name},
                                       {"address", account.address},
                                       {"display_name", account.display_name}});
  }
  json::object result{{"user", caller.user.name},
                      {"addresses", std::move(addresses)},
                      {"accounts", std::move(accounts)},
                      {"time_zone", caller.user.time_zone},
                      {"working_hours", caller.user.working_hours},
                      {"now", rfc3339(call.now())},
                      {"token_name", caller.token().name},
                      {"expires", to_value(caller.expires())},
                      {"grant", join(policy::describe(caller.authority), " ")}};
  if (const auto notes = mail.view(call).caveats(); !notes.empty())
    result["notes"] = to_array(notes);
  return result;
}

json::object ask(Call& call) {
  if (const auto earlier = call.repeated()) return call.describe(*earlier);
  const auto decision = PermissionKind::decide(call.caller);
  call.enforce(decision);
  return call.describe(
      call.propose(decision, PermissionKind::propose(call.caller, object_at(call.args, "grant"))));
}

json::object narrow(Call& call) {
  const auto grant = policy::parse_grant_json(to_text(object_at(call.args, "grant"))).value();
  const auto [secret, child] = call.narrow(grant);
  json::object result{{"token", secret}};
  if (child) {
    result["expires"] = to_value(child->expires());
    result["grant"] = join(policy::describe(child->authority), " ");
  }
  return result;
}

}  // namespace

std::vector<Tool> identity(const AgentMail& mail) {
  const Arg grant{.name = "grant",
                  .type = Arg::object,
                  .description = R"(Like {"mail":{"read":{"folders":["INBOX"]},)"
                                 R"("send":{"mode":"approve","recipients":["thread"]}}}.)",
                  .required = true};
  return {
      {.name = "whoami",
       .description = "Learn whose mail this is, the time now, and what you may do.",
       .run = with_handle(mail, whoami)},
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
