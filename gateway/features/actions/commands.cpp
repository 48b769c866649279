// The owner's decisions, made on the command line.
#include "gateway/features/actions/actions.hpp"

namespace postern {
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

json::object card_json(const Action& action, const web::CardView& card) {
  auto result = action_json(action);
  result["digest"] = card.digest;
  result["why_held"] = action.why_held;
  if (!card.unreleased.empty()) result["why_not_released"] = card.unreleased;
  if (!card.finding.empty()) result["finding"] = card.finding;
  result["warnings"] = to_array(card.warnings, [](const auto& warning) {
    return json::object{{"level", severity_name(warning.level)}, {"text", warning.text}};
  });
  result["steps"] = to_array(card.steps, [](const auto& step) {
    return json::object{{"name", step.label}, {"state", step.state}};
  });
  return result;
}

}  // namespace

Declarations Actions::declare() {
  Declarations all{tools::actions(mail_)};
  all.add({"actions.list", "state", OpenTo::users}, [this](const Arguments& args) -> json::object {
    const auto state =
        args.has("state") ? std::optional(state_named(args.text("state"))) : std::nullopt;
    std::map<std::int64_t, Action> by_number;
    for (const auto& actor : args.actors()) {
      for (const auto& action : list(actor, state)) by_number[action.number] = action;
    }
    json::array items;
    for (const auto& [number, action] : by_number) items.emplace_back(action_json(action));
    return {{"items", std::move(items)}};
  });
  all.add({"actions.show", "id", OpenTo::users}, [this](const Arguments& args) {
    const auto action = outbox_.find(args.owner_of_action(), args.text("id"));
    const auto card = card_of(action);
    auto result = card_json(action, card);
    registry_.kind(action.kind).describe(card.content, result);
    return result;
  });
  all.add({"actions.approve", "id digest for password", OpenTo::users},
          [this](const Arguments& args) {
            const auto proof = approvals_.by_password(args.owner_of_action().user().name,
                                                      args.text("password"), args.text("digest"));
            const auto action = approve(proof, args.text("id"), args.text("for"), std::nullopt);
            auto result = action_json(action);
            result["paused"] = proof.user.paused;
            result["run_by_owner"] = registry_.kind(action.kind).is_run_by_owner();
            result["served"] = !core_.agent_url.empty();
            return result;
          });
  all.add({"actions.reject", "id note", OpenTo::users}, [this](const Arguments& args) {
    return action_json(outbox_.reject(args.owner_of_action(), args.text("id"), args.text("note")));
  });
  all.add({"actions.redo", "id note", OpenTo::users}, [this](const Arguments& args) {
    const auto actor = args.owner_of_action();
    const auto run = automations_.redo(actor, args.text("id"), args.text("note"));
    auto result = action_json(outbox_.find(actor, args.text("id")));
    result["run_id"] = run.id;
    return result;
  });
  all.add({"actions.answer", "id text", OpenTo::users}, [this](const Arguments& args) {
    return action_json(
        questions_.answer(args.owner_of_action(), args.text("id"), args.text("text")));
  });
  all.add({"actions.retry", "id", OpenTo::users}, [this](const Arguments& args) {
    return action_json(retry(args.owner_of_action(), args.text("id")));
  });
  all.add({"actions.dismiss", "id", OpenTo::users}, [this](const Arguments& args) {
    return action_json(dismiss(args.owner_of_action(), args.text("id")));
  });
  all.add({"actions.settle", "id sent"}, [this](const Arguments& args) {
    return action_json(outbox_.settle(args.owner_of_action(), args.text("id"), args.flag("sent")));
  });
  all.add({"actions.undo", "id"}, [this](const Arguments& args) {
    return action_json(outbox_.undo(args.owner_of_action(), args.text("id")));
  });
  return all;
}

}  // namespace postern
