// Adding, changing and removing accounts. Nothing is stored unless every server that changed has
// taken the login.
#pragma once

#include "gateway/core/credentials/credentials.hpp"
#include "gateway/core/identity/users.hpp"
#include "policy/values/json.hpp"

namespace postern {

struct Gateway;

// With only its name, which must be free.
Account new_account(Gateway& gateway, const User& user, const std::string& name);
// Applies the options to a new account or a stored one, tries it, stores it, and gives its id.
std::int64_t save_account(Gateway& gateway, const User& user, Account account,
                          const json::object& options,
                          connectors::oauth::Session* signed_in = nullptr);
void remove_account(Gateway& gateway, const User& user, const Account& account);

}  // namespace postern
