// Reads and checks what a browser says that an authenticator did (WebAuthn level 2, section 7).
// Anyone who can reach the dashboard supplies these bytes. A failure throws `denied`.
#pragma once

#include "gateway/core/identity/passkey_store.hpp"

namespace postern::webauthn {

// What passkeys.js puts in a form: a JSON object of these, each in base64.
struct Answer {
  std::string id;         // Of the credential.
  std::string client;     // clientDataJSON
  std::string data;       // authenticatorData
  std::string signature;  // Of an assertion,
  std::string user;       // as is the user handle, which may be empty.
  std::string key;        // Of a new credential, as SubjectPublicKeyInfo.

  static Answer parse(std::string_view field);
};

enum class Ceremony { create, get };

struct Checked {
  std::string challenge;  // For the caller to judge.
  std::string host;       // The relying party.
  std::int64_t counter = 0;
};

// Checks the type, the origin, the relying party, and that a user was present and verified.
Checked check(const Answer& answer, Ceremony ceremony, const Strings& origins);
// Fills in the credential, the algorithm and the public key from a new credential.
void read_credential(const Answer& answer, Passkey& passkey);
bool is_signed_by(const Answer& answer, const Passkey& passkey);

}  // namespace postern::webauthn
