// The tools that tidy a mailbox.
#include "gateway/features/mail/agent_mail.hpp"

namespace postern::tools {
namespace {

constexpr Seconds kOrganizeWait{20};

// The result is the last action, so that its state is never "done" while a part is still held. It
// waits for the first, which is the one that may need no approval.
json::object made_json(Call& call, const AgentMail::Made& made) {
  auto result = call.follow(made.actions.front().first.id, kOrganizeWait, false);
  if (call.again) call.again = [made](Call& later) { return made_json(later, made); };
  if (made.actions.size() > 1) {
    json::array others;
    for (const auto& [action, ids] : made.actions) {
      result = call.describe(call.find_action(action.id));
      result["ids"] = to_array(ids);
      if (&action != &made.actions.back().first) others.emplace_back(result);
    }
    result["others"] = std::move(others);
  }
  if (!made.notes.empty()) result["notes"] = to_array(made.notes);
  return result;
}

json::object organize(Call& call, const AgentMail& mail) {
  return made_json(call, mail.organize(call));
}

json::object unsubscribe(Call& call, const AgentMail& mail) {
  return made_json(call, mail.unsubscribe(call));
}

}  // namespace

std::vector<Tool> organizing(const AgentMail& mail) {
  const Arg ids{.name = "ids", .type = Arg::texts, .required = true, .most = 100};
  return {
      {.name = "mail_organize",
       .description = "Mark, flag, label, move or snooze messages. The owner can undo it. Nothing "
                      "is deleted. If some are held, `others` tells of the rest.",
       .needs = policy::Ability::organize,
       .effect = Effect::changes,
       .args = with_request_args(
           {ids,
            {"unread", Arg::flag},
            {"flagged", Arg::flag},
            {.name = "move_to", .description = "A folder that your grant names.", .most = 1024},
            {.name = "add_labels", .type = Arg::texts, .most = 20},
            {.name = "remove_labels", .type = Arg::texts, .most = 20},
            {"snooze_until", Arg::time, "Archive until then, and bring back unread."}}),
       .run = with_handle(mail, organize),
       .judge = [&mail](DryRun& call) { return mail.judge_organizing(call); }},
      {.name = "mail_unsubscribe",
       .description = "Ask to leave the lists that sent these messages: held, not done. Give one "
                      "message of each list.",
       .needs = policy::Ability::unsubscribe,
       .effect = Effect::proposes,
       .args = with_request_args({ids}),
       .run = with_handle(mail, unsubscribe),
       .judge = [&mail](DryRun& call) { return mail.judge_unsubscribing(call); }},
  };
}

}  // namespace postern::tools
