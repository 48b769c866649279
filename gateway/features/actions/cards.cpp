#include "gateway/features/actions/cards.hpp"

#include "gateway/core/credentials/sign_ins.hpp"
#include "gateway/features/mail/card.hpp"
#include "gateway/features/mail/edit.hpp"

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

web::ItemView item_of(sql::Connection& db, const Action& action) {
  const bool only_filed = action.kind == Letter::kKind && action.state == State::done &&
                          !Letter::read(store::payload_of(db, action)).submit;
  return {action.id,
          false,
          action.kind,
          std::string(state_name(action.state)),
          action.agent,
          action.title,
          action.recipients,
          to_unix(action.created),
          to_unix(action.updated),
          only_filed};
}

web::ItemView item_of(sql::Connection& /*db*/, const Draft& draft) {
  return {draft.id,
          true,
          Letter::kKind,
          draft.state,
          draft.agent,
          draft.title,
          draft.recipients,
          to_unix(draft.created),
          to_unix(draft.updated)};
}

web::CardView card_of(Gateway& gateway, const Action& action) {
  const auto content = store::content_of(*gateway.db.read(), action);
  web::CardView card{.item = item_of(*gateway.db.read(), action),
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
  card.run_by_owner = gateway.outbox.kind(action.kind).is_run_by_owner();
  if (action.version > 1) card.edit = describe_edit(gateway, action);
  gateway.outbox.kind(action.kind).draw(action, content, card);
  const auto sign_in = store::sign_in_of(*gateway.db.read(), action.account_id);
  if (action.state == State::held && sign_in && !sign_in->problem.empty()) {
    card.warnings.push_back(
        {web::Warning::Level::note,
         "Its account's sign-in has ended. If you approve, it waits until you sign in again."});
  }
  return card;
}

web::CardView card_of(Gateway& gateway, const Draft& draft) {
  const auto content = gateway.drafts.content(draft);
  const auto author = load_caller(*gateway.db.read(), draft.token_id, draft.updated).value();
  web::CardView card{.item = item_of(*gateway.db.read(), draft),
                     .digest = digest_of(Letter::kKind, content),
                     .reason = draft.reason};
  draw_mail(gateway, gateway.mailboxes,
            {draft.user_id, author.family_id(), draft.action_id, draft.updated}, content, card);
  return card;
}

}  // namespace postern
