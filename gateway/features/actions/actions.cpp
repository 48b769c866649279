#include "gateway/features/actions/actions.hpp"

#include <iterator>

#include "gateway/core/credentials/oauth_client.hpp"
#include "gateway/features/accounts/erasure.hpp"
#include "gateway/features/actions/queue.hpp"
#include "gateway/features/registry/lines.hpp"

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

void Actions::start() {
  rejections.start();
  backlog_.start([this] { return store::unassessed(*core_.db.read()); },
                 [this](const std::string& id) {
                   const auto action = store::action_by_id(*core_.db.read(), id);
                   if (!action || action->state != State::held) return true;
                   card_of(*action);
                   const auto stored = store::evidence_of(*core_.db.read(), id);
                   return !stored || !stored->evidence.provisional;
                 });
}

void Actions::stop() {
  backlog_.stop();
  rejections.stop();
}

web::ItemView Actions::plain_item(const Action& action) const {
  return {.id = action.id,
          .kind = action.kind,
          .state = std::string(state_name(action.state)),
          .agent = action.agent,
          .title = action.title,
          .recipients = action.recipients,
          .created = to_unix(action.created),
          .updated = to_unix(action.updated),
          .labels = registry_.kind(action.kind).labels,
          .troubled = action.is_in_trouble(core_.now()),
          .problem = action.problem};
}

web::ItemView Actions::item_of(const Action& action) const {
  auto item = plain_item(action);
  if (auto line = stored_line(*core_.db.read(), action.id, action.digest)) {
    item.line = std::move(*line);
  } else if (action.state == State::held) {
    item.line = card_of(action).item.line;
  }
  auto& kind = registry_.kind(action.kind);
  if (item.troubled && item.problem.empty()) item.problem = kind.waits_for(action);
  kind.update_row(action, item);
  return item;
}

std::vector<web::ChoiceView> Actions::kinds() const {
  return mapped(registry_.kinds(), [](const ActionKind* kind) {
    return web::ChoiceView{kind->name, std::string(kind->labels.name)};
  });
}

web::CardView Actions::card_of(const Action& action) const {
  auto& kind = registry_.kind(action.kind);
  // First, since working it out reads the content too, which may be large.
  const auto evidence = action.state == State::held ? registry_.evidence_of(action) : Evidence();
  const auto content = store::content_of(*core_.db.read(), action);
  web::CardView card{.item = plain_item(action),
                     // Of what the card is drawn from, so that it cannot approve anything else.
                     .digest = digest_of(action.kind, content),

                     .reason = action.reason,
                     .note = action.note,
                     .problem = action.problem};
  if (action.state == State::held) card.expires = to_unix(action.expires);
  if (action.not_before && action.attempts > 0) card.next_try = to_unix(*action.not_before);
  const bool begun = contains(mapped(content.steps, &Step::state), StepState::done);
  if (action.dispatched || begun) {
    for (const auto& step : content.steps)
      card.steps.push_back({step.name, step_word(step.state, action.state)});
  }
  if (action.is_delayed() && action.not_before && *action.not_before > core_.now()) {
    card.leaves = to_unix(*action.not_before);
  }
  card.version = action.version;
  card.run_by_owner = kind.is_run_by_owner();
  card.can_undo = outbox_.can_undo(*core_.db.read(), action, content);
  card.was_approved = !action.approved_digest.empty() && !action.is_unheld();
  card.settled = action.settled;
  card.waits_for = action.state == State::approved ? kind.waits_for(action) : "";
  const bool has_ended = action.state == State::failed || action.state == State::expired;
  card.can_retry =
      has_ended && action.kind != ErasedKind::kName &&
      (action.by_owner ||
       !load_caller(*core_.db.read(), action.token_id, action.created).value().revoked());
  if (action.state == State::held) {
    show_evidence(evidence, card);
    card.rejection = rejections.batch_of(action.id);
    card.can_redo = automations_.can_redo(action);
    if (action.version == 1) card.unreleased = automations_.why_not_released(action);
  }
  kind.update_row(action, card.item);
  kind.draw(action, content, card);
  if (begun) card.editor.reset();
  const auto sign_in = store::sign_in_of(*core_.db.read(), action.account_id);
  if (action.state == State::held && sign_in && !sign_in->problem.empty()) {
    card.warnings.push_back(
        {Severity::note,
         "Its account's sign-in has ended. If you approve, it waits until you sign in again."});
  }
  sort_warnings(card);
  if (action.state == State::held) save_line(core_, card);
  kind.update_row(action, card.item);  // Again, now that its line is known.
  return card;
}

void require_deliberate(const web::CardView& card, bool despite_danger) {
  if (despite_danger || !contains(mapped(card.warnings, &web::Warning::level), Severity::danger))
    return;
  throw Error(
      Code::conflict,
      "This has a Danger, so nothing was sent or done. Read it, and confirm in the second step.");
}

Action Actions::approve(const Proof& proof, std::string_view id, std::string_view choice,
                        const std::optional<Page>& page) {
  const auto action = outbox_.find(Actor::remote_user(proof.user), id);
  if (action.kind == Questions::kQuestion)
    throw invalid("A question is answered, not approved.")
        .with_hint(" See: postern actions answer --help");
  // Otherwise the outbox refuses, and says why.
  if (action.state == State::held && iequals(trim(proof.purpose), action.digest)) {
    const auto card = card_of(action);
    if (card.digest.empty())
      throw Error(Code::conflict, "This cannot be shown, so it cannot be approved. Reject it.");
    if (page) require_seen(card, page->warnings);
    if (page) require_deliberate(card, page->despite_danger);
  }
  return outbox_.approve(proof, id, choice, page ? core_.settings.undo : Seconds(0));
}

Action Actions::retry(const Actor& actor, std::string_view id) {
  if (outbox_.find(actor, id).kind == ErasedKind::kName)
    throw Error(Code::conflict,
                "This action was erased with its account, so it cannot be retried.");
  return outbox_.retry(actor, id);
}

Action Actions::dismiss(const Actor& actor, std::string_view id) {
  auto action = outbox_.dismiss(actor, id);
  questions_.mark_read(action);
  return action;
}

Action Actions::edit(const Actor& actor, std::string_view id, std::string_view digest,
                     const TypedFields& form) {
  auto action = outbox_.find(actor, id);
  const auto state = action.state;
  if (state != State::held && state != State::failed && state != State::expired &&
      !(state == State::approved && action.troubled)) {
    throw Error(Code::conflict,
                cat("This is ", state_name(state),
                    " now, so your changes were not saved. They are still here, to be copied."));
  }
  if (digest != action.digest) {
    throw Error(Code::conflict,
                "This was changed elsewhere after you opened it, so your changes were not saved. "
                "Save again to replace that version with yours.");
  }
  const auto content =
      registry_.kind(action.kind).edited(action, store::content_of(*core_.db.read(), action), form);
  if (state != State::held) action = retry(actor, id);
  return digest_of(action.kind, content) == digest ? action
                                                   : outbox_.revise(actor, id, digest, content);
}

}  // namespace postern
