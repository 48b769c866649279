// What an approval needs beyond a session or a password, where its owner has turned that on.
//
// Any form can need it. Give the form the class `approve` and a hidden field `digest` that names
// its purpose, and call require_proof() with that same purpose. A button of the form that needs
// none has data-proof="none".
#pragma once

#include "gateway/frontends/dashboard/visit.hpp"

namespace postern {

// Throws `denied` unless the form carries the proof that is needed, made for this purpose.
Proof require_proof(const Visit& visit, std::string_view purpose);

// What passkeys.js needs to ask a passkey, as JSON; or, with another status, why it cannot. No
// visit: for the login.
web::Response offer_challenge(const Handles& with, const web::Request& request, const Visit* visit);

}  // namespace postern
