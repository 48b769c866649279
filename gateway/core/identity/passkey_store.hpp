// Passkeys, recovery codes, and who approves by passkey alone.
#pragma once

#include "gateway/core/identity/passkeys.hpp"

namespace postern {

struct Passkey {
  std::string id;  // Postern's own, for pages and the audit log.
  std::int64_t user_id = 0;
  std::string name;
  std::string host;        // The relying party.
  std::string credential;  // The authenticator's id for it.
  std::int64_t algorithm = 0;
  std::string public_key;
  std::int64_t counter = 0;
  Time created;
  std::optional<Time> used;
};

namespace store {

std::vector<Passkey> passkeys(sql::Connection& db, std::int64_t user_id);
std::optional<Passkey> passkey_by_credential(sql::Connection& db, std::string_view credential);
bool has_passkeys(sql::Connection& db);
void insert_passkey(sql::Connection& db, const Passkey& passkey);
// False if the passkey is gone, or keeps a counter that has not risen.
bool use_passkey(sql::Connection& db, std::string_view id, std::int64_t counter, Time now);
bool delete_passkey(sql::Connection& db, std::int64_t user_id, std::string_view id);
// With the need for one.
void delete_passkeys(sql::Connection& db, std::int64_t user_id);

bool approves_by_passkey(sql::Connection& db, std::int64_t user_id);
void set_approves_by_passkey(sql::Connection& db, std::int64_t user_id, bool on);

std::int64_t count_recovery_codes(sql::Connection& db, std::int64_t user_id);
void insert_recovery_code(sql::Connection& db, std::int64_t user_id, std::string_view hash);
bool spend_recovery_code(sql::Connection& db, std::int64_t user_id, std::string_view hash);
void delete_recovery_codes(sql::Connection& db, std::int64_t user_id);

}  // namespace store
}  // namespace postern
