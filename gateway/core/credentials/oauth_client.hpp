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

namespace store {
// The OAuth sign-ins of accounts.
struct SignIn {
  std::int64_t id = 0;  // Another for each sign-in, so that an old one cannot overwrite a new one.
  std::string sealed;   // The client and the refresh token.
  std::string problem;  // Why the owner must sign in again.
};

std::optional<SignIn> sign_in_of(sql::Connection& db, std::int64_t account_id);
void insert_sign_in(sql::Connection& db, std::int64_t account_id, std::string_view sealed);
void update_sign_in(sql::Connection& db, const SignIn& sign_in);
void delete_sign_in(sql::Connection& db, std::int64_t account_id);
}  // namespace store

}  // namespace postern
