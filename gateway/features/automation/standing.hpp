// Standing approvals: the one way in which a mail leaves without its owner having seen it. A
// stranger wrote the mail that is answered, and may have steered the agent that wrote the reply.
#pragma once

#include <string>
#include <string_view>

#include "gateway/core/identity/caller.hpp"
#include "gateway/core/outbox/actions.hpp"
#include "gateway/features/automation/store.hpp"

namespace postern {

struct Gateway;

namespace automation {

// The first header line of a reply that a standing approval may release (RFC 3834 section 5).
constexpr std::string_view kAutomaticMark = "Auto-Submitted: auto-replied\r\n";

// Whether a standing approval might release this caller's mail, which must then carry the mark.
bool may_be_released(Gateway& gateway, const Caller& caller, const Strings& recipients);

// Once a run has ended well and its token makes no more calls: approves its held mail, if a
// standing approval covers it. Gives a sentence for the owner, or nothing if the automation has no
// standing approval. A trial is judged alike, and approves nothing.
std::string apply_standing(Gateway& gateway, const Action& reply);

// Makes the user's delayed replies held again, if their standing approval will not hold when they
// are due.
void recall_lapsed(Gateway& gateway, std::int64_t user_id);

// The id of the standing approval by which the action is approved, if it is by one.
std::optional<std::string> standing_behind(const Action& action);

}  // namespace automation
}  // namespace postern
