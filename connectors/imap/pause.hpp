// A server that has locked an account, or has named a time to wait, is left alone for that long by
// all the account's connections. More logins would only prolong it.
#pragma once

#include "connectors/endpoint.hpp"

namespace postern::connectors::imap {

// Starts a pause if the words of a refusal ask for one.
void note_pause(const Login& login, const std::string& words);

// Throws `upstream` during one, saying when it ends.
void require_no_pause(const Login& login);

}  // namespace postern::connectors::imap
