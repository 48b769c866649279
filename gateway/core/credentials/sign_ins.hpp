// The OAuth sign-ins of accounts.
#pragma once

#include <optional>
#include <string>

#include "gateway/base/sqlite.hpp"

namespace postern::store {

struct SignIn {
  std::int64_t id = 0;  // Another for each sign-in, so that an old one cannot overwrite a new one.
  std::string sealed;   // The client and the refresh token.
  std::string problem;  // Why the owner must sign in again.
};

std::optional<SignIn> sign_in_of(sql::Connection& db, std::int64_t account_id);
void insert_sign_in(sql::Connection& db, std::int64_t account_id, std::string_view sealed);
void update_sign_in(sql::Connection& db, const SignIn& sign_in);
void delete_sign_in(sql::Connection& db, std::int64_t account_id);

}  // namespace postern::store
