#include "gateway/owner/proof.hpp"

namespace postern {

bool approves_by_passkey(Gateway& /*gateway*/, const User& /*user*/) { return false; }
void require_proof(const Visit& /*visit*/, std::string_view /*digest*/) {}
void require_password_approves(Gateway& /*gateway*/, const User& /*user*/) {}

}  // namespace postern
