// The rules for mail that a run of an automation proposes.
#pragma once

#include "gateway/core/approval/standing.hpp"
#include "gateway/features/mail/mailboxes.hpp"

namespace postern {

// The first header line of a reply that a standing approval may release (RFC 3834 section 5).
constexpr std::string_view kAutomaticMark = "Auto-Submitted: auto-replied\r\n";

// By the word of the server that received it.
bool passed_dmarc(Mailboxes& mailboxes, std::int64_t user_id, const mirror::Mail& mail);
// Whether the standing approval names these addresses and the sender. Without the sender, anyone
// could dictate a mail to a named person by a Cc.
bool names_all(const Standing& standing, const mirror::Mail& answered, Strings addresses);
// Whether a standing approval might release this caller's mail, which must then carry the mark.
bool may_be_released(Core& core, Mailboxes& mailboxes, const Caller& caller,
                     const Strings& recipients);
// Inside the transaction that stores a caller's mail: throws if its run has proposed one already.
void require_first_reply(sql::Connection& db, const Caller& caller);

}  // namespace postern
