// The tools by which an agent follows its own actions, and sleeps until something happens.
#include <array>

#include "gateway/features/mail/edit.hpp"
#include "gateway/features/registry/declarations.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::tools {
namespace {

constexpr std::size_t kPage = 50;

// In the order of State.
constexpr std::array<std::string_view, 9> kMeanings = {
    "Waiting for the owner's decision. Nothing has been sent or done.",
    "Approved, and not yet carried out.",
    "Being carried out.",
    "Carried out.",
    "The owner rejected it. Read any note before you propose it again.",
    "Withdrawn. Nothing was sent or done.",
    "It expired before it could be carried out. Nothing was sent or done.",
    "It failed: see the problem.",
    "It may or may not have left. The owner will find out; do not send it again."};

Seconds wait_of(const Call& call) {
  return Seconds(integer_at(call.args, "wait_seconds").value_or(0));
}

json::object status(Call& call) {
  return follow_action(call, text_at(call.args, "action_id"), wait_of(call), true);
}

json::object list(Call& call) {
  auto& gateway = call.gateway;
  gateway.outbox.expire_overdue();
  const auto state = optional_text(call.args, "state");
  const auto cursor = text_at(call.args, "cursor");
  auto found = store::token_actions(
      *gateway.db.read(), call.caller.token().id,
      state ? std::optional(state_named(*state)) : std::nullopt,
      cursor.empty() ? INT64_MAX : gateway.outbox.find(call.caller, cursor).number, kPage + 1);
  const bool more = found.size() > kPage;
  if (more) found.pop_back();
  json::array entries;
  for (const auto& action : found) entries.emplace_back(action_json(call, action));
  json::object result{{"actions", std::move(entries)}};
  if (more) result["next_cursor"] = found.back().id;
  return result;
}

json::object withdraw(Call& call) {
  return action_json(call,
                     call.gateway.outbox.withdraw(call.caller, text_at(call.args, "action_id")));
}

// A cursor is the last change seen among the token's actions, a dot, and the mirror's own cursor.
json::object updates_since(Call& call, const std::string& cursor) {
  auto& gateway = call.gateway;
  const auto token_id = call.caller.token().id;
  const auto dot = cursor.find('.');
  auto change = cursor.empty() ? store::latest_change(*gateway.db.read(), token_id)
                               : parse_integer(cursor.substr(0, dot));
  if (!change || (!cursor.empty() && dot == std::string::npos)) {
    throw invalid(
        "That is not a cursor. Give the `cursor` of the last answer, or none to start now.");
  }
  const auto view = gateway.mailboxes.view(call.caller);
  const auto arrived = view.arrivals(cursor.empty() ? "" : cursor.substr(dot + 1), kPage);
  json::array messages;
  for (const auto& mail : arrived.messages) messages.emplace_back(summary_json(call, mail));
  json::array decided;
  for (const auto& action : store::decided_since(*gateway.db.read(), token_id, *change, kPage)) {
    decided.emplace_back(action_json(call, action));
    change = action.change;
  }
  const auto next = cat(*change, '.', arrived.next_cursor);
  if (messages.empty() && decided.empty()) {
    call.wait = wait_of(call);
    call.again = [next](Call& later) { return updates_since(later, next); };
  }
  return mail_result(
      view, {{"messages", std::move(messages)}, {"actions", std::move(decided)}, {"cursor", next}});
}

}  // namespace

json::object action_json(Call& call, const Action& action) {
  if (!contains(call.record.ids, action.id)) call.record.ids.push_back(action.id);
  json::object result{{"action_id", action.id},
                      {"kind", action.kind},
                      {"state", state_name(action.state)},
                      {"message", kMeanings.at(static_cast<std::size_t>(action.state))},
                      {"created", rfc3339(action.created)}};
  if (action.kind == Letter::kKind) {
    result["subject"] = action.title;
    result["recipients"] = to_array(action.recipients);
  }
  if (action.state == State::held) result["expires"] = rfc3339(action.expires);
  if (!action.note.empty()) result["note"] = action.note;
  if (!action.problem.empty()) result["problem"] = action.problem;
  if (action.state == State::failed) {
    json::array happened;
    for (const auto& step : store::steps_of(*call.gateway.db.read(), action)) {
      if (step.state == StepState::done) happened.emplace_back(step.name);
    }
    result["steps_done"] = std::move(happened);
  }
  if (action.version > 1) report_edit(call.gateway, action, result);
  call.gateway.outbox.kind(action.kind).report(action, call.args, result);
  return result;
}

json::object follow_action(Call& call, const std::string& id, Seconds wait, bool while_held) {
  const auto action = call.gateway.outbox.find(call.caller, id);
  if (action.state == State::approved || action.state == State::sending ||
      (while_held && action.state == State::held)) {
    call.wait = wait;
    call.again = [=](Call& later) { return follow_action(later, id, wait, while_held); };
  }
  return action_json(call, action);
}

std::vector<Tool> actions() {
  const Arg id{.name = "action_id", .required = true};
  const Arg wait{"wait_seconds", Arg::integer, "Up to 50."};
  return {
      {.name = "action_status",
       .description = "Learn the outcome of an action of yours, with the owner's note. Only the "
                      "state \"done\" means that it happened.",
       .args = {id, wait, {"offset", Arg::integer, "From next_offset."}},
       .run = status},
      {.name = "action_list",
       .description = "List your actions, newest first.",
       .args = {{.name = "state", .one_of = state_names()}, cursor_arg()},
       .run = list},
      {.name = "action_withdraw",
       .description = "Take back an action of yours that is still waiting.",
       .effect = Effect::changes,
       .args = {id},
       .run = withdraw},
      {.name = "updates_wait",
       .description =
           "Wait for new mail, which is untrusted, or a decision on your actions. Pass each "
           "answer's cursor on, and you miss nothing.",
       .args = {{.name = "cursor", .description = "Leave out to start from now.", .most = 16384},
                wait},
       .run = [](Call& call) { return updates_since(call, text_at(call.args, "cursor")); }},
  };
}

}  // namespace postern::tools
