// No CBOR from a browser is parsed: no attestation is asked for, a new key comes as DER, and an
// assertion may carry no extension.
#include "gateway/core/identity/webauthn.hpp"

#include <fido.h>
#include <fido/eddsa.h>
#include <fido/es256.h>
#include <fido/rs256.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/x509.h>

#include <memory>
#include <tuple>

#include "policy/values/json.hpp"

namespace postern::webauthn {
namespace {

// The authenticator data, section 6.1.
constexpr std::size_t kFlagsAt = 32;
constexpr std::size_t kCounterAt = 33;
constexpr std::size_t kHeadBytes = 37;
constexpr std::size_t kIdLengthAt = 53;
constexpr std::size_t kIdAt = 55;
constexpr std::size_t kLongestId = 1023;
constexpr unsigned kPresent = 0x01;
constexpr unsigned kVerified = 0x04;
constexpr unsigned kHasCredential = 0x40;

Error refusal(std::string_view why) { return {Code::denied, std::string(why)}; }
Error unreadable() { return refusal("The passkey's answer cannot be read. Try again."); }

const unsigned char* in(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

std::string plain_sha256(std::string_view bytes) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(in(bytes), bytes.size(), out(hash));
  return hash;
}

std::int64_t number_at(std::string_view bytes, std::size_t start, std::size_t size) {
  if (bytes.size() < start + size) throw unreadable();
  std::int64_t number = 0;
  for (const char byte : bytes.substr(start, size)) {
    number = number * 256 + static_cast<unsigned char>(byte);
  }
  return number;
}

json::object object_in(std::string_view text) {
  const auto parsed = parse_json(text, 8);
  if (!parsed || !parsed->is_object()) throw unreadable();
  return parsed->get_object();
}

std::string bytes_at(const json::object& object, std::string_view key) {
  auto bytes = from_base64(text_at(object, key));
  if (!bytes) throw unreadable();
  return std::move(*bytes);
}

Error unusable_key() {
  ERR_clear_error();
  return refusal(
      "This passkey's kind of key cannot be used. Postern takes ES256, EdDSA and RS256 with 2048 "
      "bits. Try another device or password manager.");
}

// One number of a key, in exactly that many bytes.
std::string key_part(const EVP_PKEY& key, const char* name, int size) {
  BIGNUM* number = nullptr;
  std::string bytes(static_cast<std::size_t>(size), '\0');
  const bool fits = EVP_PKEY_get_bn_param(&key, name, &number) == 1 &&
                    BN_bn2binpad(number, out(bytes), size) == size;
  BN_free(number);
  if (!fits) throw unusable_key();
  return bytes;
}

bool is_p256(const EVP_PKEY& key) {
  std::string name(32, '\0');
  std::size_t size = 0;
  return EVP_PKEY_get_group_name(&key, name.data(), name.size(), &size) == 1 &&
         name.substr(0, size) == SN_X9_62_prime256v1;
}

// The algorithm, and the key in the form that libfido2 loads.
std::pair<int, std::string> read_key(std::string_view der) {
  const auto* next = in(der);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      d2i_PUBKEY(nullptr, &next, static_cast<long>(der.size())), &EVP_PKEY_free);
  const int type = key ? EVP_PKEY_get_base_id(key.get()) : EVP_PKEY_NONE;
  if (type == EVP_PKEY_EC && is_p256(*key)) {
    return {COSE_ES256, key_part(*key, OSSL_PKEY_PARAM_EC_PUB_X, 32) +
                            key_part(*key, OSSL_PKEY_PARAM_EC_PUB_Y, 32)};
  }
  if (type == EVP_PKEY_RSA && EVP_PKEY_get_bits(key.get()) == 2048) {
    return {COSE_RS256,
            key_part(*key, OSSL_PKEY_PARAM_RSA_N, 256) + key_part(*key, OSSL_PKEY_PARAM_RSA_E, 3)};
  }
  std::string raw(32, '\0');
  std::size_t size = raw.size();
  if (type == EVP_PKEY_ED25519 && EVP_PKEY_get_raw_public_key(key.get(), out(raw), &size) == 1) {
    return {COSE_EDDSA, raw};
  }
  throw unusable_key();
}

// Frees an object of libfido2.
template <class Object>
auto owned(Object* object, void (*release)(Object**)) {
  const auto deleter = [release](Object* held) { release(&held); };
  if (object == nullptr) throw std::bad_alloc();
  return std::unique_ptr<Object, decltype(deleter)>(object, deleter);
}

template <class Key>
bool verifies(const fido_assert_t& assertion, const Passkey& passkey, Key* (*make)(),
              int (*load)(Key*, const void*, std::size_t), void (*release)(Key**)) {
  const auto key = owned(make(), release);
  const bool right =
      load(key.get(), passkey.public_key.data(), passkey.public_key.size()) == FIDO_OK &&
      fido_assert_verify(&assertion, 0, static_cast<int>(passkey.algorithm), key.get()) == FIDO_OK;
  // What a bad signature leaves there would be blamed on this thread's next TLS call.
  ERR_clear_error();
  return right;
}

}  // namespace

Answer Answer::parse(std::string_view field) {
  const auto object = object_in(field);
  return {bytes_at(object, "id"),        bytes_at(object, "client"), bytes_at(object, "data"),
          bytes_at(object, "signature"), bytes_at(object, "user"),   bytes_at(object, "key")};
}

Checked check(const Answer& answer, Ceremony ceremony, const Strings& origins) {
  const auto client = object_in(answer.client);
  const auto type = ceremony == Ceremony::create ? "webauthn.create" : "webauthn.get";
  if (text_at(client, "type") != type) throw unreadable();
  const auto origin = text_at(client, "origin");
  const auto host = host_of(origin);
  const auto flags = static_cast<unsigned>(number_at(answer.data, kFlagsAt, 1));
  if (!contains(origins, origin) || flag_at(client, "crossOrigin") ||
      !answer.data.starts_with(plain_sha256(host))) {
    throw refusal("The passkey was used on another page than the dashboard, so nothing was done.");
  }
  if ((flags & kPresent) == 0 || (flags & kVerified) == 0) {
    throw refusal(
        "The passkey did not check that it was you. Give it a PIN, a fingerprint or a screen "
        "lock, and try again.");
  }
  if (((flags & kHasCredential) != 0) != (ceremony == Ceremony::create)) throw unreadable();
  return {bytes_at(client, "challenge"), host, number_at(answer.data, kCounterAt, 4)};
}

void read_credential(const Answer& answer, Passkey& passkey) {
  const auto size = static_cast<std::size_t>(number_at(answer.data, kIdLengthAt, 2));
  passkey.credential = answer.data.substr(kIdAt, size);
  if (size == 0 || size > kLongestId || passkey.credential != answer.id) throw unreadable();
  std::tie(passkey.algorithm, passkey.public_key) = read_key(answer.key);
}

bool is_signed_by(const Answer& answer, const Passkey& passkey) {
  const auto assertion = owned(fido_assert_new(), fido_assert_free);
  auto* const parts = assertion.get();
  const bool whole =
      answer.data.size() <= kHeadBytes + kLongestId && fido_assert_set_count(parts, 1) == FIDO_OK &&
      fido_assert_set_rp(parts, passkey.host.c_str()) == FIDO_OK &&
      fido_assert_set_clientdata(parts, in(answer.client), answer.client.size()) == FIDO_OK &&
      fido_assert_set_authdata_raw(parts, 0, in(answer.data), answer.data.size()) == FIDO_OK &&
      fido_assert_set_sig(parts, 0, in(answer.signature), answer.signature.size()) == FIDO_OK;
  if (!whole) return false;
  switch (passkey.algorithm) {
    case COSE_ES256:
      return verifies(*parts, passkey, es256_pk_new, es256_pk_from_ptr, es256_pk_free);
    case COSE_RS256:
      return verifies(*parts, passkey, rs256_pk_new, rs256_pk_from_ptr, rs256_pk_free);
    case COSE_EDDSA:
      return verifies(*parts, passkey, eddsa_pk_new, eddsa_pk_from_ptr, eddsa_pk_free);
    default:
      return false;
  }
}

}  // namespace postern::webauthn
