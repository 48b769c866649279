// The files that declare tools, and what they share.
#pragma once

#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/mail/mirror/view.hpp"
#include "gateway/features/registry/tool.hpp"

namespace postern::tools {

std::vector<Tool> reading();
std::vector<Tool> writing();
std::vector<Tool> calendar();
std::vector<Tool> http();
std::vector<Tool> actions();
std::vector<Tool> identity();

// The arguments, followed by `reason` and `idempotency_key`. Few tools explain those two: every
// word of a declaration is paid for in each of an agent's turns.
enum class Explain { no, yes };
std::vector<Arg> with_request_args(std::vector<Arg> args, Explain explain = Explain::no);
Arg cursor_arg();

// These also note, for the record, what they show.
json::object summary_json(Call& call, const mirror::Summary& mail);
json::object action_json(Call& call, const Action& action);
// Adds the mark that mail is untrusted, and says so if the mirror is partial or stale.
json::object mail_result(const mirror::View& view, json::object result, Strings notes = {});
// Adds `invitation`, the event that the mail invites to, if it has one that the caller may read.
void add_invitation(Call& call, const mirror::Mail& mail, json::object& result);

// The action's state, held back for up to `wait` while it may still change by itself or, if
// `while_held`, by the owner's decision.
json::object follow_action(Call& call, const std::string& id, Seconds wait, bool while_held);

}  // namespace postern::tools
