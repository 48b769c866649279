// Which hosts a user may name who does not own this machine.
#pragma once

#include "connectors/net/dial.hpp"
#include "gateway/base/settings.hpp"
#include "gateway/core/credentials/accounts.hpp"

namespace postern {

// Gives a host's addresses, and throws `denied` if one is private and the settings do not list it.
net::Locate only_public(const Settings& settings);
// That, if the URL's host was named in the dashboard. Otherwise empty.
net::Locate locate_for(const Settings& settings, const Account& account, const std::string& url);

}  // namespace postern
