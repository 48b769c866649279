#pragma once

#include "connectors/oauth/flows.hpp"
#include "connectors/providers/provider.hpp"
#include "gateway/core/credentials/accounts.hpp"

namespace postern {

// The client that asks for just those scopes that the account's servers need. Throws Error if its
// provider has no OAuth.
connectors::oauth::Client oauth_client(const connectors::Providers& providers,
                                       const Account& account,
                                       connectors::oauth::Registration registration);
// A token opens the whole mailbox, so it goes to its provider's servers alone. Throws `invalid`.
void require_own_servers(const connectors::Providers& providers, const Account& account);

// Throws `invalid` for an id that is no provider's.
const connectors::Provider& require_provider(const connectors::Providers& providers,
                                             std::string_view id);

}  // namespace postern
