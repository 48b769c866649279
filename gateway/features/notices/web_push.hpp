// The cryptography of Web Push, over OpenSSL. A browser supplies the keys of its subscription, so
// they may be anything. Strings are raw bytes, and a public key is an uncompressed point of P-256.
#pragma once

#include <map>
#include <mutex>

#include "policy/values/text.hpp"
#include "policy/values/time.hpp"

namespace postern::web_push {

// What only the browser and Postern know. The push service does not.
struct Receiver {
  std::string public_key;
  std::string auth;

  bool is_valid() const;
};

std::string base64url(std::string_view bytes);

// The body of a push message (RFC 8291).
std::string encrypt(const Receiver& receiver, std::string_view plain);
// The same, with the private key and the salt that must be new for each message.
std::string encrypt(const Receiver& receiver, std::string_view plain, std::string_view private_key,
                    std::string_view salt);

// Proves to a push service that a message is from the server that the browser subscribed to
// (RFC 8292). Safe for many threads.
class Signer {
 public:
  // The same 32 secret bytes always give the same key.
  explicit Signer(std::string private_key) : private_key_(std::move(private_key)) {}

  std::string public_key() const;
  // The Authorization header for the push service at that origin. `contact` is a URL.
  std::string authorization(const std::string& origin, const std::string& contact, Time now);

 private:
  struct Signed {
    Time at;
    std::string header;
  };

  const std::string private_key_;
  std::mutex mutex_;
  std::map<std::string, Signed> recent_;  // Apple refuses tokens that change too often.
};

}  // namespace postern::web_push
