#include "gateway/base/crypto.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "policy/values/text.hpp"

namespace postern::crypto {
namespace {

constexpr int kHashBytes = 32;
constexpr int kNonceBytes = 12;
constexpr int kTagBytes = 16;
// 16 MiB and five passes, one of the equivalent settings that OWASP lists.
constexpr int kScryptLogN = 14;
constexpr int kScryptR = 8;
constexpr int kScryptP = 5;

void require(bool worked) {
  if (!worked) throw std::runtime_error("a cryptographic operation failed in OpenSSL");
}

const unsigned char* in(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }
int length(std::string_view bytes) { return static_cast<int>(bytes.size()); }

// Looked up once: OpenSSL 3 searches its providers on every use of EVP_sha256().
const EVP_MD* sha256_method() {
  static const EVP_MD* const method = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return method;
}

const EVP_CIPHER* gcm_method() {
  static const EVP_CIPHER* const method = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
  return method;
}

EVP_MAC_CTX* new_hmac() {
  EVP_MAC_CTX* const state = EVP_MAC_CTX_new(EVP_MAC_fetch(nullptr, "HMAC", nullptr));
  std::string digest = "SHA256";
  const std::array choice{OSSL_PARAM_construct_utf8_string("digest", digest.data(), 0),
                          OSSL_PARAM_construct_end()};
  require(state != nullptr && EVP_MAC_init(state, in(digest), digest.size(), choice.data()) == 1);
  return state;
}

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

// Runs the cipher over the context and the input, up to the final step.
Cipher run_gcm(bool encrypt, std::string_view key, std::string_view nonce, std::string_view context,
               std::string_view input, std::string& output) {
  Cipher cipher(EVP_CIPHER_CTX_new(), &EVP_CIPHER_CTX_free);
  require(cipher && key.size() == kHashBytes);
  output.resize(input.size());
  int written = 0;
  require(EVP_CipherInit_ex(cipher.get(), gcm_method(), nullptr, in(key), in(nonce),
                            encrypt ? 1 : 0) == 1);
  require(EVP_CipherUpdate(cipher.get(), nullptr, &written, in(context), length(context)) == 1);
  require(input.empty() ||
          EVP_CipherUpdate(cipher.get(), out(output), &written, in(input), length(input)) == 1);
  return cipher;
}

std::string scrypt(std::string_view password, std::string_view salt, std::int64_t log_n,
                   std::int64_t r, std::int64_t p) {
  // One at a time, so that a flood of logins takes one core and one block of memory.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::string key(kHashBytes, '\0');
  require(log_n > 0 && log_n < 24 &&
          EVP_PBE_scrypt(password.data(), password.size(), in(salt), salt.size(), 1ULL << log_n, r,
                         p, 1ULL << 30, out(key), key.size()) == 1);
  return key;
}

std::string encrypt(std::string_view key, std::string_view context, std::string_view plain) {
  const auto nonce = random_bytes(kNonceBytes);
  std::string sealed;
  std::string tag(kTagBytes, '\0');
  const auto cipher = run_gcm(true, key, nonce, context, plain, sealed);
  int written = 0;
  require(EVP_CipherFinal_ex(cipher.get(), out(tag), &written) == 1 &&
          EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagBytes, tag.data()) == 1);
  return nonce + tag + sealed;
}

std::optional<std::string> decrypt(std::string_view key, std::string_view context,
                                   std::string_view sealed) {
  if (sealed.size() < kNonceBytes + kTagBytes) return std::nullopt;
  std::string tag(sealed.substr(kNonceBytes, kTagBytes));
  std::string plain;
  const auto cipher = run_gcm(false, key, sealed.substr(0, kNonceBytes), context,
                              sealed.substr(kNonceBytes + kTagBytes), plain);
  require(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()) == 1);
  int written = 0;
  if (EVP_CipherFinal_ex(cipher.get(), out(tag), &written) != 1) return std::nullopt;
  return plain;
}

// A sealed value starts with a key of its own, encrypted by the home's.
constexpr std::size_t kWrappedBytes = kNonceBytes + kTagBytes + kHashBytes;
constexpr std::string_view kWrapping = "key";

std::optional<std::string> own_key(std::string_view key, std::string_view sealed) {
  if (sealed.size() < kWrappedBytes) return std::nullopt;
  return decrypt(key, kWrapping, sealed.substr(0, kWrappedBytes));
}

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  require(RAND_bytes(out(bytes), length(bytes)) == 1);
  return bytes;
}

std::string random_id(std::string_view prefix, std::size_t bytes) {
  return cat(prefix, hex(random_bytes(bytes)));
}

std::string sha256(Parts parts) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      &EVP_MD_CTX_free);
  require(state && EVP_DigestInit_ex(state.get(), sha256_method(), nullptr) == 1);
  for (const auto part : parts) {
    const auto prefix = cat(part.size(), ':');
    require(EVP_DigestUpdate(state.get(), prefix.data(), prefix.size()) == 1 &&
            EVP_DigestUpdate(state.get(), part.data(), part.size()) == 1);
  }
  std::string hash(kHashBytes, '\0');
  require(EVP_DigestFinal_ex(state.get(), out(hash), nullptr) == 1);
  return hash;
}

std::string hmac(std::string_view key, Parts parts) {
  const auto hash = sha256(parts);
  std::string mac(kHashBytes, '\0');
  // A copy of one that is ready: HMAC() would look its algorithms up each time.
  static EVP_MAC_CTX* const ready = new_hmac();
  thread_local const std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> state(
      EVP_MAC_CTX_dup(ready), &EVP_MAC_CTX_free);
  require(state &&
          EVP_MAC_init(state.get(), in(key.empty() ? "" : key), key.size(), nullptr) == 1 &&
          EVP_MAC_update(state.get(), in(hash), hash.size()) == 1 &&
          EVP_MAC_final(state.get(), out(mac), nullptr, mac.size()) == 1);
  return mac;
}

bool equal(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string seal(std::string_view key, std::string_view context, std::string_view plain) {
  const auto own = random_bytes(kHashBytes);
  return encrypt(key, kWrapping, own) + encrypt(own, context, plain);
}

std::optional<std::string> unseal(std::string_view key, std::string_view context,
                                  std::string_view sealed) {
  const auto own = own_key(key, sealed);
  return own ? decrypt(*own, context, sealed.substr(kWrappedBytes)) : std::nullopt;
}

std::optional<std::string> reseal(std::string_view old_key, std::string_view new_key,
                                  std::string_view sealed) {
  const auto own = own_key(old_key, sealed);
  if (!own) return std::nullopt;
  return cat(encrypt(new_key, kWrapping, *own), sealed.substr(kWrappedBytes));
}

std::string key_from_passphrase(std::string_view passphrase, std::string_view salt) {
  return scrypt(passphrase, salt, 17, kScryptR, 1);
}

std::string hash_password(std::string_view password) {
  const auto salt = hex(random_bytes(16));
  return cat("scrypt$", kScryptLogN, '$', kScryptR, '$', kScryptP, '$', salt, '$',
             hex(scrypt(password, salt, kScryptLogN, kScryptR, kScryptP)));
}

bool verify_password(std::string_view password, std::string_view hash) {
  const auto fields = split(hash, '$');
  if (fields.size() != 6 || fields[0] != "scrypt") {
    scrypt(password, "no such user", kScryptLogN, kScryptR, kScryptP);
    return false;
  }
  const auto number = [&](std::size_t i) { return parse_integer(fields[i]).value_or(0); };
  return equal(hex(scrypt(password, fields[4], number(1), number(2), number(3))), fields[5]);
}

}  // namespace postern::crypto
