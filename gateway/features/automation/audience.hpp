// Who a run's audience is, and which mail they have seen. A stranger wrote the headers.
#pragma once

#include "gateway/features/mail/mailboxes.hpp"

namespace postern::automation {

// The keys of all the addresses of these accounts.
Strings own_addresses(const Mailboxes::List& boxes);

// Whether the mail is from that address or went to it. A Reply-To got no copy.
bool stood_on(const mime::Message& message, std::string_view address);

// What a run for that mail may reach. `automation` is the automation's own token.
policy::Confinement confinement_for(Mailboxes& mailboxes, const Caller& automation,
                                    const mirror::Mail& mail);

}  // namespace postern::automation
