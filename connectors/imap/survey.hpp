// Finds which of Gmail's folders are unchanged, with a few commands however many labels there are.
#pragma once

#include "connectors/imap/connection.hpp"
#include "connectors/imap/directory.hpp"
#include "connectors/mailbox.hpp"

namespace postern::connectors::imap {

// As Mailbox::unchanged(). Empty at any other server. `open` opens a folder for reading.
std::map<std::string, std::string> unchanged_at_gmail(
    Connection& connection, Directory& directory, const std::map<std::string, FolderState>& known,
    std::optional<Time> since, const std::function<void(const std::string&)>& open);

}  // namespace postern::connectors::imap
