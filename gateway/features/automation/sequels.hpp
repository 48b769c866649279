// Runs that the owner starts from a card: by a note, an answer or an edit. Each has the mail, and
// so the audience, of the run that made the card.
#pragma once

#include "gateway/features/automation/run.hpp"

namespace postern::automation {

// Whether that held action is of a run that could be started again.
bool can_redo(sql::Connection& db, const Action& action);
// Rejects it, and stores a waiting run that has the note. Throws Error.
AutomationRun redo(const Handles& with, const Actor& actor, std::string_view id,
                   std::string_view note);

// For Outbox::on_change. An answer starts its run again. The built-in assistant also learns from a
// rejection with a note, and from a mail that was edited and sent.
void follow_decision(const Handles& with, Tx& tx, const Action& action);

}  // namespace postern::automation
