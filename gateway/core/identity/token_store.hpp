// Tokens, stored as hashes, and what the owner has added to them.
#pragma once

#include "gateway/base/sqlite.hpp"

namespace postern {

struct Token {
  std::int64_t id = 0;
  std::int64_t user_id = 0;
  std::optional<std::int64_t> parent_id;
  std::string name;
  std::string grant;  // JSON.
  Strings first_accounts;
  Time created;
  std::optional<Time> expires;
  std::optional<Time> revoked;
  std::int64_t rate_clock = 0;
  // The token of the automation's run that this is, or was narrowed from.
  std::optional<std::int64_t> run_id;
  std::string confinement;  // JSON, on a run's own token.

  bool has_expired(Time now) const { return expires && *expires <= now; }
};

struct Addition {
  std::string grant;
  std::optional<Time> expires;
};

namespace store {

std::optional<Token> token_by_id(sql::Connection& db, std::int64_t id);
std::optional<Token> token_by_hash(sql::Connection& db, std::string_view hash);
// The same by an access token: a short-lived secret that a client which has signed in holds in the
// place of the token's own. It gives that secret's end too, which may have passed.
std::optional<std::pair<std::int64_t, Time>> access_token(sql::Connection& db,
                                                          std::string_view hash);
// Forgets all but the token's latest few.
void insert_access_token(sql::Connection& db, std::int64_t token_id, std::string_view hash,
                         Time expires);
// Among those that are not revoked.
std::optional<Token> token_by_name(sql::Connection& db, std::int64_t user_id,
                                   std::string_view name);
// All but those of automations' runs.
std::vector<Token> tokens(sql::Connection& db, std::int64_t user_id);
// The token and all that were narrowed from it.
std::vector<Token> token_and_descendants(sql::Connection& db, std::int64_t id);
std::int64_t insert_token(sql::Connection& db, const Token& token, std::string_view hash);
// Stores its grant, expiry and revocation.
void update_token(sql::Connection& db, const Token& token);
void save_rate_clock(sql::Connection& db, std::int64_t id, std::int64_t clock);

// Those that have not expired at that time.
std::vector<Addition> additions(sql::Connection& db, std::int64_t token_id, Time at);
void insert_addition(sql::Connection& db, std::int64_t token_id, std::string_view action_id,
                     const Addition& addition);
void delete_additions(sql::Connection& db, std::int64_t token_id);

}  // namespace store
}  // namespace postern
