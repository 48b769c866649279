// The clients that have registered, and the tokens that clients got by signing in.
#pragma once

#include "gateway/base/sqlite.hpp"
#include "gateway/features/oauth/client_metadata.hpp"

namespace postern {

struct Authorization {
  std::int64_t token_id = 0;
  std::string client_id, client_name;
  std::string host;              // Of the redirect to which the owner consented.
  std::int64_t generation = 0;   // Of its current refresh token,
  Time rotated;                  // which was given out then.
  std::optional<Time> replayed;  // A spent code or refresh token came back, and it was revoked.
};

namespace store {

std::optional<ClientMetadata> oauth_client(sql::Connection& db, std::string_view id);
void insert_oauth_client(sql::Connection& db, const ClientMetadata& client, Time now);
// Of those to which nobody has consented: all from before that time, and all but the newest.
void prune_oauth_clients(sql::Connection& db, Time before, std::int64_t most);

std::optional<Authorization> authorization_of(sql::Connection& db, std::int64_t token_id);
std::optional<Authorization> authorization_by_family(sql::Connection& db, std::string_view hash);
// A user's, unless a client at that host has signed in since.
std::vector<Authorization> replayed_since(sql::Connection& db, std::int64_t user_id, Time since);
void insert_authorization(sql::Connection& db, const Authorization& made,
                          std::string_view family_hash);
void update_authorization(sql::Connection& db, const Authorization& authorization);

}  // namespace store
}  // namespace postern
