// The keys that a home's key stands for, and replacing that key.
#pragma once

#include <map>

#include "gateway/base/home.hpp"
#include "gateway/base/sqlite.hpp"

namespace postern {

struct Keys {
  // One for each use, derived from the home's key.
  explicit Keys(std::string_view master);
  // With what the state has kept of earlier keys. Empty if this is not that state's key.
  static std::optional<Keys> of(sql::Connection& db, std::string_view master);
  // For whoever holds the home. It ends a rotation that a crash cut short. Throws Error.
  static Keys open(const Home& home, sql::Connection& db);

  const std::string& audit_for(std::int64_t entry) const;

  std::string id;  // Public: it names the key in the audit log.
  std::string credentials, audit;
  // These outlive a rotation, since agents hold mail ids, and owners passkeys and recovery codes.
  std::string mail_ids, sessions;
  std::map<std::int64_t, std::string> earlier_audit;  // By the last entry that each has signed.
};

// The key in one of the home's key files. Throws Error if it is damaged.
std::string read_key(const Home& home, const std::string& file);

namespace store {

// A value that only a holder of the home's key can read or write. Throws Error if it is altered.
std::optional<std::string> sealed_fact(sql::Connection& db, const Keys& keys,
                                       std::string_view name);
void set_sealed_fact(sql::Connection& db, const Keys& keys, std::string_view name,
                     std::string_view value);

// Puts every sealed value under a new key, and gives the keys that hold from then on.
Keys change_key(sql::Connection& db, const Keys& old, std::string_view master);

}  // namespace store
}  // namespace postern
