// Gmail's labels (X-GM-EXT-1). Each shows as a folder, and All Mail holds the mail of them all. It
// is presented with only the mail that has no label, so that it opens no way round a grant.
#pragma once

#include "connectors/imap/connection.hpp"

namespace postern::connectors::imap {

bool is_gmail(const Connection& connection);

// What a FETCH in the open folder must ask for too, so that is_shown() can answer.
std::string_view label_item(const Selection& opened);
// Whether the open folder presents the message. Nothing if the items do not tell.
std::optional<bool> is_shown(const Selection& opened, const Value& items);

// Deletes a message of the open folder for good, which an expunge alone would archive. `trash` is
// the server's name for that folder, or empty if it is hidden. False, and no change, for sent mail:
// Gmail may have made one message of a draft and the mail that it became.
bool destroy(Connection& connection, const std::string& uid, const std::string& trash);

}  // namespace postern::connectors::imap
