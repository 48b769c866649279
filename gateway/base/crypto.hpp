// The few cryptographic operations that the gateway needs, over OpenSSL. Strings are raw bytes.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace postern::crypto {

using Parts = std::initializer_list<std::string_view>;

std::string random_bytes(std::size_t count);
// The prefix and `bytes` random bytes in hex.
std::string random_id(std::string_view prefix, std::size_t bytes = 10);

// Each part is hashed behind its length, so no two lists collide by being cut differently.
std::string sha256(Parts parts);
std::string hmac(std::string_view key, Parts parts);
// In constant time.
bool equal(std::string_view a, std::string_view b);

// AES-256-GCM. `context` is authenticated, so a sealed value cannot be moved to another row.
std::string seal(std::string_view key, std::string_view context, std::string_view plain);
std::optional<std::string> unseal(std::string_view key, std::string_view context,
                                  std::string_view sealed);
// The same value under another key, whatever its context. Empty if the old key does not open it.
std::optional<std::string> reseal(std::string_view old_key, std::string_view new_key,
                                  std::string_view sealed);
// How much longer a value is once sealed.
inline constexpr std::size_t kSealBytes = 88;

// Seals and opens only the values whose context starts with its prefix. So a feature can keep
// secrets of its own, and cannot open anyone else's.
class Sealer {
 public:
  Sealer(std::string key, std::string prefix) : key_(std::move(key)), prefix_(std::move(prefix)) {}
  std::string seal(const std::string& context, std::string_view plain) const {
    return crypto::seal(key_, prefix_ + context, plain);
  }
  std::optional<std::string> unseal(const std::string& context, std::string_view sealed) const {
    return crypto::unseal(key_, prefix_ + context, sealed);
  }

 private:
  std::string key_, prefix_;
};

// scrypt with 128 MiB. Backups depend on its cost, so that never changes.
std::string key_from_passphrase(std::string_view passphrase, std::string_view salt);

// scrypt. The hash is text that holds its salt and cost.
std::string hash_password(std::string_view password);
// Takes as long for a hash that is empty or malformed, and then says no.
bool verify_password(std::string_view password, std::string_view hash);

}  // namespace postern::crypto
