#include "gateway/features/registry/tool.hpp"

#include "gateway/base/crypto.hpp"
#include "gateway/core/outbox/request_key.hpp"
#include "gateway/features/registry/declarations.hpp"

namespace postern {
namespace {

Strings names_of(const std::vector<const Tool*>& tools) {
  Strings names;
  for (const auto* tool : tools) names.emplace_back(tool->name);
  return names;
}

std::string_view key_of(policy::Ability ability) {
  switch (ability) {
    case policy::Ability::read:
      return "mail.read";
    case policy::Ability::read_attachments:
      return "mail.read.attachments";
    case policy::Ability::draft:
      return "mail.send";
    case policy::Ability::send:
      return "mail.send.mode";
    case policy::Ability::organize:
      return "mail.organize";
    case policy::Ability::ask:
      return "may_ask";
    case policy::Ability::calendar_read:
    case policy::Ability::calendar_details:
      return "calendar.read";
    case policy::Ability::calendar_write:
      return "calendar.write";
    case policy::Ability::http:
      return "http";
    case policy::Ability::model:
      return "model";
    default:
      return "token";
  }
}

}  // namespace

std::string_view verdict_name(policy::Verdict verdict) {
  return verdict == policy::Verdict::allow  ? "allow"
         : verdict == policy::Verdict::hold ? "hold"
                                            : "deny";
}

void Call::enforce(const policy::Decision& decision) {
  record.verdict = verdict_name(decision.verdict);
  record.rule = decision.rule;
  if (decision.verdict == policy::Verdict::deny) throw Error(Code::denied, decision.message);
}

RequestKey Call::request_key() const {
  auto rest = args;
  rest.erase("idempotency_key");
  return {crypto::sha256({tool.name, canonical_text(rest)}), text_at(args, "idempotency_key")};
}

const std::vector<Tool>& all_tools() {
  static const auto all = [] {
    std::vector<Tool> joined;
    for (const auto& group : {tools::reading(), tools::writing(), tools::calendar(), tools::http(),
                              tools::actions(), tools::identity()}) {
      joined.insert(joined.end(), group.begin(), group.end());
    }
    return joined;
  }();
  return all;
}

const Tool* find_tool(std::string_view name) {
  for (const auto& tool : all_tools()) {
    if (tool.name == name) return &tool;
  }
  return nullptr;
}

Error no_such_tool(const Caller& caller, std::string_view name) {
  return {Code::not_found, cat("There is no tool ", in_quotes(name), ". ",
                               suggestion(name, names_of(tools_of(caller))))};
}

std::vector<const Tool*> tools_of(const Caller& caller) {
  std::vector<const Tool*> usable;
  for (const auto& tool : all_tools()) {
    if (policy::has(caller.authority, tool.needs)) usable.push_back(&tool);
  }
  return usable;
}

policy::Decision may_use(const Caller& caller, const Tool& tool) {
  const std::string rule(key_of(tool.needs));
  const auto has = [&](policy::Ability ability) { return policy::has(caller.authority, ability); };
  if (has(tool.needs))
    return {policy::Verdict::allow, rule, cat("The grant includes ", tool.name, ".")};
  auto message = cat("This token's grant does not include ", tool.name, ". ");
  if (tool.needs == policy::Ability::send && has(policy::Ability::draft)) {
    message += "Call mail_draft with the same arguments: the owner can send the draft.";
  } else {
    message += cat("It may use: ", join(names_of(tools_of(caller)), ", "), ".");
  }
  if (has(policy::Ability::ask)) message += " permission_request asks the owner for more.";
  return {policy::Verdict::deny, rule, std::move(message)};
}

namespace tools {

std::vector<Arg> with_request_args(std::vector<Arg> args, Explain explain) {
  const bool words = explain == Explain::yes;
  args.push_back(
      {.name = "reason", .description = words ? "Why, for the owner." : "", .most = 2000});
  args.push_back({.name = "idempotency_key",
                  .description = words ? "Repeat it on a retry, and nothing is made twice." : "",
                  .most = 200});
  return args;
}

Arg cursor_arg() { return {.name = "cursor", .description = "From next_cursor.", .most = 16384}; }

}  // namespace tools
}  // namespace postern
