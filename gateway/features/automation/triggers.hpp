// From new mail, unanswered mail and the clock to waiting runs. Strangers choose what arrives, and
// how much.
#pragma once

#include "gateway/features/automation/run.hpp"
#include "gateway/features/mail/audience.hpp"

namespace postern::automation {

// Stores a waiting or a skipped run for all that has happened since the last look, in the same
// transaction as the automation's new cursor.
void collect_triggers(const Handles& with, const Automation& automation);
// How soon to look again even if nothing changes.
Seconds time_between_looks(const Automation& automation);

// Stores a waiting trial on that mail, or without an id on the newest that would start a run and
// has those words. Throws Error if there is none.
AutomationRun request_trial(const Handles& with, const Automation& automation,
                            std::string_view mail_id, const std::string& words);

// The newest mails that would start a run, and have those words.
std::vector<mirror::Summary> trial_candidates(const Handles& with, const Automation& automation,
                                              const std::string& words, std::size_t most);
// Stores a waiting run like one that has ended. Throws Error if its mail would start none now.
AutomationRun request_retry(const Handles& with, const Automation& automation,
                            const AutomationRun& ended);

// A waiting run with no mail.
AutomationRun new_run(const Automation& automation, std::string_view task, Time now);

// The other mails of its batch that a run is to answer too.
Strings earlier_ids(const AutomationRun& run);
void add_earlier(AutomationRun& run, const AutomationRun& earlier);

// What a run for that mail may reach. `caller` is the automation's own token.
policy::Confinement confinement_for(const Handles& with, const Automation& automation,
                                    const Caller& caller, const AutomationRun& run,
                                    const mirror::Mail& mail);

}  // namespace postern::automation
