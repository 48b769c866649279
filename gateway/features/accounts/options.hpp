// The options of `account add` and `account set`, checked and put into an account.
#pragma once

#include "connectors/providers/provider.hpp"
#include "gateway/core/credentials/accounts.hpp"
#include "policy/values/json.hpp"

namespace postern {

// All but the password. It reaches no server. Both throw `invalid`.
void apply_options(const connectors::Providers& providers, Account& account,
                   const json::object& args);
const connectors::Provider& require_provider(const connectors::Providers& providers,
                                             std::string_view id);

}  // namespace postern
