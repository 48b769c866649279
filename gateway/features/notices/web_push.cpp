#include "gateway/features/notices/web_push.hpp"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/param_build.h>

#include <array>
#include <memory>

#include "gateway/base/crypto.hpp"
#include "policy/values/json.hpp"

namespace postern::web_push {
namespace {

constexpr int kScalarBytes = 32;
constexpr int kPointBytes = 65;
constexpr int kAuthBytes = 16;
constexpr int kSaltBytes = 16;
constexpr int kTagBytes = 16;
constexpr std::size_t kLongestPlain = 3993;  // RFC 8291 section 4.
constexpr std::chrono::hours kTokenLife{12};

template <class Type>
using Owned = std::unique_ptr<Type, void (*)(Type*)>;

void require(bool worked) {
  if (!worked) throw std::runtime_error("OpenSSL could not make a push message");
}

template <class Type>
Owned<Type> own(Type* made, void (*release)(Type*)) {
  require(made != nullptr);
  return {made, release};
}

const unsigned char* in(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* out(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

// Null for a point that is not on the curve.
Owned<EVP_PKEY> key_of(std::string_view point, const BIGNUM* scalar = nullptr) {
  const auto list = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  require(OSSL_PARAM_BLD_push_utf8_string(list.get(), "group", "P-256", 0) == 1 &&
          OSSL_PARAM_BLD_push_octet_string(list.get(), "pub", point.data(), point.size()) == 1 &&
          (scalar == nullptr || OSSL_PARAM_BLD_push_BN(list.get(), "priv", scalar) == 1));
  const auto params = own(OSSL_PARAM_BLD_to_param(list.get()), OSSL_PARAM_free);
  const auto context = own(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr), EVP_PKEY_CTX_free);
  require(EVP_PKEY_fromdata_init(context.get()) == 1);
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, params.get()) != 1)
    ERR_clear_error();
  return {key, EVP_PKEY_free};
}

struct KeyPair {
  std::string point;
  Owned<EVP_PKEY> key;
};

KeyPair pair_of(std::string_view private_key) {
  const auto curve = own(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1), EC_GROUP_free);
  const auto scratch = own(BN_CTX_new(), BN_CTX_free);
  const auto product = own(EC_POINT_new(curve.get()), EC_POINT_free);
  require(private_key.size() == kScalarBytes);
  const auto scalar = own(BN_bin2bn(in(private_key), kScalarBytes, nullptr), BN_clear_free);
  std::string point(kPointBytes, '\0');
  require(BN_nnmod(scalar.get(), scalar.get(), EC_GROUP_get0_order(curve.get()), scratch.get()) ==
              1 &&
          EC_POINT_mul(curve.get(), product.get(), scalar.get(), nullptr, nullptr, nullptr) == 1 &&
          EC_POINT_point2oct(curve.get(), product.get(), POINT_CONVERSION_UNCOMPRESSED, out(point),
                             point.size(), nullptr) == point.size());
  auto key = key_of(point, scalar.get());
  require(key != nullptr);
  return {std::move(point), std::move(key)};
}

std::string shared_secret(EVP_PKEY* ours, EVP_PKEY* theirs) {
  const auto context = own(EVP_PKEY_CTX_new(ours, nullptr), EVP_PKEY_CTX_free);
  std::string secret(kScalarBytes, '\0');
  auto size = secret.size();
  require(EVP_PKEY_derive_init(context.get()) == 1 &&
          EVP_PKEY_derive_set_peer(context.get(), theirs) == 1 &&
          EVP_PKEY_derive(context.get(), out(secret), &size) == 1);
  return secret;
}

std::string hkdf(std::string_view salt, std::string_view key, std::string_view info,
                 std::size_t size) {
  const auto context = own(EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr), EVP_PKEY_CTX_free);
  std::string made(size, '\0');
  require(
      EVP_PKEY_derive_init(context.get()) == 1 &&
      EVP_PKEY_CTX_set_hkdf_md(context.get(), EVP_sha256()) == 1 &&
      EVP_PKEY_CTX_set1_hkdf_salt(context.get(), in(salt), static_cast<int>(salt.size())) == 1 &&
      EVP_PKEY_CTX_set1_hkdf_key(context.get(), in(key), static_cast<int>(key.size())) == 1 &&
      EVP_PKEY_CTX_add1_hkdf_info(context.get(), in(info), static_cast<int>(info.size())) == 1 &&
      EVP_PKEY_derive(context.get(), out(made), &size) == 1);
  return made;
}

// With the tag at its end.
std::string aes_128_gcm(std::string_view key, std::string_view nonce, std::string_view plain) {
  const auto context = own(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  std::string sealed(plain.size() + kTagBytes, '\0');
  auto* const tag = out(sealed) + plain.size();
  int written = 0;
  require(EVP_EncryptInit_ex(context.get(), EVP_aes_128_gcm(), nullptr, in(key), in(nonce)) == 1 &&
          EVP_EncryptUpdate(context.get(), out(sealed), &written, in(plain),
                            static_cast<int>(plain.size())) == 1 &&
          EVP_EncryptFinal_ex(context.get(), tag, &written) == 1 &&
          EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_GET_TAG, kTagBytes, tag) == 1);
  return sealed;
}

// OpenSSL signs in DER, and a JWT holds the two numbers as they are (RFC 7518 section 3.4).
std::string es256(EVP_PKEY* key, std::string_view text) {
  const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, 80> der{};
  auto size = der.size();
  require(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key) == 1 &&
          EVP_DigestSign(context.get(), der.data(), &size, in(text), text.size()) == 1);
  const auto* start = der.data();
  const auto numbers = own(d2i_ECDSA_SIG(nullptr, &start, static_cast<long>(size)), ECDSA_SIG_free);
  std::string signature;
  for (const auto* number : {ECDSA_SIG_get0_r(numbers.get()), ECDSA_SIG_get0_s(numbers.get())}) {
    std::string bytes(kScalarBytes, '\0');
    require(BN_bn2binpad(number, out(bytes), kScalarBytes) == kScalarBytes);
    signature += bytes;
  }
  return signature;
}

}  // namespace

bool Receiver::is_valid() const {
  return auth.size() == kAuthBytes && public_key.size() == kPointBytes &&
         public_key.front() == POINT_CONVERSION_UNCOMPRESSED && key_of(public_key) != nullptr;
}

std::string base64url(std::string_view bytes) {
  auto text = base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::string encrypt(const Receiver& receiver, std::string_view plain) {
  return encrypt(receiver, plain, crypto::random_bytes(kScalarBytes),
                 crypto::random_bytes(kSaltBytes));
}

std::string encrypt(const Receiver& receiver, std::string_view plain, std::string_view private_key,
                    std::string_view salt) {
  using namespace std::string_view_literals;
  require(receiver.is_valid() && plain.size() <= kLongestPlain);
  // RFC 8291 section 3.4.
  const auto sender = pair_of(private_key);
  const auto secret =
      hkdf(receiver.auth, shared_secret(sender.key.get(), key_of(receiver.public_key).get()),
           cat("WebPush: info\0"sv, receiver.public_key, sender.point), 32);
  // RFC 8188 section 2: the size of a record is 4096, and the byte 2 ends the last one.
  return cat(salt, "\0\0\x10\0"sv, static_cast<char>(kPointBytes), sender.point,
             aes_128_gcm(hkdf(salt, secret, "Content-Encoding: aes128gcm\0"sv, 16),
                         hkdf(salt, secret, "Content-Encoding: nonce\0"sv, 12), cat(plain, '\2')));
}

std::string Signer::public_key() const { return pair_of(private_key_).point; }

std::string Signer::authorization(const std::string& origin, const std::string& contact, Time now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(recent_, [&](const auto& entry) {
    return now < entry.second.at || entry.second.at + kTokenLife / 2 <= now;
  });
  const auto name = cat(origin, ' ', contact);
  if (const auto found = recent_.find(name); found != recent_.end()) return found->second.header;

  const json::object claims{{"aud", origin}, {"exp", to_unix(now + kTokenLife)}, {"sub", contact}};
  const auto token =
      cat(base64url(R"({"typ":"JWT","alg":"ES256"})"), '.', base64url(to_text(claims)));
  const auto pair = pair_of(private_key_);
  auto header = cat("vapid t=", token, '.', base64url(es256(pair.key.get(), token)),
                    ", k=", base64url(pair.point));
  recent_[name] = {now, header};
  return header;
}

}  // namespace postern::web_push
