#include "gateway/features/actions/actions.hpp"

namespace postern::tools {
namespace {

constexpr std::size_t kPage = 50;

Seconds wait_of(const Call& call) {
  return Seconds(integer_at(call.args, "wait_seconds").value_or(0));
}

json::object status(Call& call) {
  return call.follow(text_at(call.args, "action_id"), wait_of(call), true);
}

json::object list(Call& call) {
  const auto state = optional_text(call.args, "state");
  const auto cursor = text_at(call.args, "cursor");
  auto found =
      call.actions(state ? std::optional(state_named(*state)) : std::nullopt,
                   cursor.empty() ? INT64_MAX : call.find_action(cursor).number, kPage + 1);
  const bool more = found.size() > kPage;
  if (more) found.pop_back();
  auto entries = to_array(found, [&](const auto& action) { return call.describe(action); });
  json::object result{{"actions", std::move(entries)}};
  if (more) result["next_cursor"] = found.back().id;
  return result;
}

json::object withdraw(Call& call) {
  return call.describe(call.withdraw(text_at(call.args, "action_id")));
}

// A cursor is the last change seen among the token's actions, a dot, and the mirror's own cursor.
json::object updates_since(Call& call, const AgentMail& access, const std::string& cursor) {
  const auto dot = cursor.find('.');
  auto change = cursor.empty() ? call.latest_change() : parse_integer(cursor.substr(0, dot));
  if (!change || (!cursor.empty() && dot == std::string::npos)) {
    throw invalid(
        "That is not a cursor. Give the `cursor` of the last answer, or none to start now.");
  }
  const auto view = access.view(call);
  const auto arrived = view.arrivals(cursor.empty() ? "" : cursor.substr(dot + 1), kPage);
  auto messages =
      to_array(arrived.messages, [&](const auto& mail) { return summary_json(call, mail); });
  json::array decided;
  for (const auto& action : call.decided_since(*change, kPage)) {
    decided.emplace_back(call.describe(action));
    change = action.change;
  }
  const auto next = cat(*change, '.', arrived.next_cursor);
  if (messages.empty() && decided.empty()) {
    call.wait = wait_of(call);
    call.again = [&access, next](Call& later) { return updates_since(later, access, next); };
  }
  return mail_result(
      view, {{"messages", std::move(messages)}, {"actions", std::move(decided)}, {"cursor", next}});
}

}  // namespace

std::vector<Tool> actions(const AgentMail& mail) {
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
       .run =
           [&mail](Call& call) { return updates_since(call, mail, text_at(call.args, "cursor")); }},
  };
}

}  // namespace postern::tools
