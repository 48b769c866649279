// What an approval needs beyond a session or a password, where its owner has turned that on.
#pragma once

#include "gateway/owner/visit.hpp"

namespace postern {

bool approves_by_passkey(Gateway& gateway, const User& user);
// Throws `denied` unless the form, whose field `digest` this is, carries the proof that is needed.
void require_proof(const Visit& visit, std::string_view digest);
// Throws `denied` where a password does not approve.
void require_password_approves(Gateway& gateway, const User& user);

}  // namespace postern
