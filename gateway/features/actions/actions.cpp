#include "gateway/features/actions/actions.hpp"

#include <iterator>

#include "gateway/core/credentials/oauth_client.hpp"

namespace postern {
namespace {

std::string step_word(StepState step, State action) {
  switch (step) {
    case StepState::waiting:
      return "waiting";
    case StepState::done:
      return "done";
    case StepState::failed:
      return "failed";
    default:
      return action == State::unknown ? "unknown" : "running";
  }
}

}  // namespace

std::vector<Action> Actions::list(const Actor& actor, std::optional<State> state) const {
  outbox_.expire_overdue();
  const auto db = core_.db.read();
  const sql::Transaction snapshot(*db);
  std::vector<Action> all;
  for (const auto& name : state_names()) {
    if (state && name != state_name(*state)) continue;
    std::ranges::move(store::actions_in(*db, actor.user().id, state_named(name)),
                      std::back_inserter(all));
  }
  std::ranges::sort(all, {}, &Action::number);
  return all;
}

web::ItemView Actions::item_of(const Action& action) const {
  return {action.id,
          false,
          action.kind,
          std::string(state_name(action.state)),
          action.agent,
          action.title,
          action.recipients,
          to_unix(action.created),
          to_unix(action.updated),
          registry_.kind(action.kind).labels_of(action)};
}

web::CardView Actions::card_of(const Action& action) const {
  auto& kind = registry_.kind(action.kind);
  const auto content = store::content_of(*core_.db.read(), action);
  web::CardView card{.item = item_of(action),
                     // Of what the card is drawn from, so that it cannot approve anything else.
                     .digest = digest_of(action.kind, content),
                     .why_held = action.why_held,
                     .reason = action.reason,
                     .note = action.note,
                     .problem = action.problem};
  if (action.state == State::held) card.expires = to_unix(action.expires);
  if (action.not_before && action.attempts > 0) card.next_try = to_unix(*action.not_before);
  if (action.dispatched) {
    for (const auto& step : content.steps)
      card.steps.push_back({step.name, step_word(step.state, action.state)});
  }
  if (action.is_delayed() && action.not_before && *action.not_before > action.updated) {
    card.leaves = to_unix(*action.not_before);
  }
  card.version = action.version;
  card.run_by_owner = kind.is_run_by_owner();
  card.can_undo = outbox_.can_undo(*core_.db.read(), action, content);
  kind.draw(action, content, card);
  const auto sign_in = store::sign_in_of(*core_.db.read(), action.account_id);
  if (action.state == State::held && sign_in && !sign_in->problem.empty()) {
    card.warnings.push_back(
        {Severity::note,
         "Its account's sign-in has ended. If you approve, it waits until you sign in again."});
  }
  return card;
}

}  // namespace postern
