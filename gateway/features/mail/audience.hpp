// The people on a mail, and what they have seen. A stranger wrote the headers.
#pragma once

#include "gateway/features/mail/mailboxes.hpp"

namespace postern {

// The keys of all the addresses of these accounts.
Strings own_addresses(const Mailboxes::List& boxes);

// Every From, Reply-To, To and Cc address but the owner's, in lower case.
Strings audience_of(const mime::Message& message, const Strings& own);

// Whether the mail is from that address or went to it. A Reply-To got no copy.
bool stood_on(const mime::Message& message, std::string_view address);

// List mail, automatic mail, and mail whose sender reads no answer.
bool is_bulk(const mime::Message& message);

}  // namespace postern
