// Standing approvals: the one way in which a mail leaves without its owner having seen it. A
// stranger wrote the mail that is answered, and may have steered the agent that wrote the reply.
#pragma once

#include "gateway/features/automation/run.hpp"

namespace postern {

namespace automation {

constexpr std::string_view kHeldBecause = "The reply is held. ";

// Once a run has ended well and its token makes no more calls: approves its held mail, if a
// standing approval covers it. Gives a sentence for the owner, or nothing if the automation has no
// standing approval. A trial is judged alike, and approves nothing.
std::string apply_standing(const Handles& with, const Action& reply);

// Makes the user's delayed replies held again, if their standing approval will not hold when they
// are due.
void recall_lapsed(const Handles& with, std::int64_t user_id);

}  // namespace automation
}  // namespace postern
