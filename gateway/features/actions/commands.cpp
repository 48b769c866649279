// The owner's decisions, made on the command line.
#include <array>

#include "gateway/core/identity/passkeys.hpp"
#include "gateway/features/actions/cards.hpp"
#include "gateway/features/mail/card_json.hpp"
#include "gateway/features/registry/command.hpp"

namespace postern::control {
namespace {

json::object action_json(const Action& action) {
  return {{"action_id", action.id},
          {"kind", action.kind},
          {"state", state_name(action.state)},
          {"digest", action.digest},
          {"version", action.version},
          {"user", action.user},
          {"token", action.agent},
          {"subject", action.title},
          {"recipients", to_array(action.recipients)},
          {"reason", action.reason},
          {"note", action.note},
          {"problem", action.problem},
          {"created", rfc3339(action.created)},
          {"updated", rfc3339(action.updated)},
          {"expires", rfc3339(action.expires)}};
}

json::object list(Gateway& gateway, const json::object& args) {
  gateway.outbox.expire_overdue();
  const auto db = gateway.db.read();
  const sql::Transaction snapshot(*db);
  std::vector<Action> actions;
  for (const auto& user : chosen_users(*db, args)) {
    for (const auto& name :
         args.contains("state") ? Strings{text_at(args, "state")} : state_names()) {
      for (auto& action : store::actions_in(*db, user.id, state_named(name))) {
        actions.push_back(std::move(action));
      }
    }
  }
  std::sort(actions.begin(), actions.end(),
            [](const Action& a, const Action& b) { return a.number < b.number; });
  json::array items;
  for (const auto& action : actions) items.emplace_back(action_json(action));
  return {{"items", std::move(items)}};
}

json::object show(Gateway& gateway, const json::object& args) {
  constexpr std::array kLevels = {"note", "caution", "danger"};
  const auto action = gateway.outbox.find(owner_of(gateway, args), text_at(args, "id"));
  const auto card = card_of(gateway, action);
  auto result = action_json(action);
  result["digest"] = card.digest;
  result["why_held"] = card.why_held;
  if (!card.finding.empty()) result["finding"] = card.finding;
  json::array warnings;
  for (const auto& warning : card.warnings) {
    warnings.emplace_back(json::object{
        {"level", kLevels.at(static_cast<std::size_t>(warning.level))}, {"text", warning.text}});
  }
  result["warnings"] = std::move(warnings);
  json::array steps;
  for (const auto& step : card.steps) {
    steps.emplace_back(json::object{{"name", step.label}, {"state", step.state}});
  }
  result["steps"] = std::move(steps);
  std::visit([&](const auto& content) { add_content(result, content); }, card.content);
  return result;
}

json::object approve(Gateway& gateway, const json::object& args) {
  const auto user = gateway.logins.check_password(owner_of(gateway, args).name,
                                                  text_at(args, "password"), "command");
  require_password_approves(gateway, user);
  auto result = action_json(gateway.outbox.approve(user, text_at(args, "id"),
                                                   text_at(args, "digest"), text_at(args, "for")));
  result["paused"] = user.paused;
  result["run_by_owner"] = gateway.outbox.kind(text_at(result, "kind")).is_run_by_owner();
  result["served"] = !gateway.agent_url.empty();
  return result;
}

json::object reject(Gateway& gateway, const json::object& args) {
  return action_json(
      gateway.outbox.reject(owner_of(gateway, args), text_at(args, "id"), text_at(args, "note")));
}

json::object settle(Gateway& gateway, const json::object& args) {
  return action_json(
      gateway.outbox.settle(owner_of(gateway, args), text_at(args, "id"), flag_at(args, "sent")));
}

json::object undo(Gateway& gateway, const json::object& args) {
  return action_json(gateway.organize.undo(owner_of(gateway, args), text_at(args, "id")));
}

}  // namespace

std::vector<Handler> action_commands() {
  return {{"actions.list", list},     {"actions.show", show},     {"actions.approve", approve},
          {"actions.reject", reject}, {"actions.settle", settle}, {"actions.undo", undo}};
}

}  // namespace postern::control
