// From new mail to waiting runs. Strangers choose what arrives, and how much.
#pragma once

#include "gateway/features/automation/run.hpp"

namespace postern {

namespace automation {

// Stores a waiting or a skipped run for each mail that has come since the automation's cursor, in
// the same transaction as the new cursor.
void collect_triggers(const Handles& with, const Automation& automation);

// Stores a waiting trial on that mail, or without an id on the newest that would start a run and
// has those words. Throws Error if there is none.
AutomationRun request_trial(const Handles& with, const Automation& automation,
                            std::string_view mail_id, const std::string& words);

}  // namespace automation

namespace automation {
// The keys of all the addresses of these accounts.
Strings own_addresses(const Mailboxes::List& boxes);

// Whether the mail is from that address or went to it. A Reply-To got no copy.
bool stood_on(const mime::Message& message, std::string_view address);

// What a run for that mail may reach. `automation` is the automation's own token.
policy::Confinement confinement_for(Mailboxes& mailboxes, const Caller& automation,
                                    const mirror::Mail& mail);
}  // namespace automation

}  // namespace postern
