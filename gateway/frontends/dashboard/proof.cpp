#include "gateway/frontends/dashboard/proof.hpp"

#include "gateway/core/identity/passkeys.hpp"
#include "policy/values/json.hpp"
#include "web/pages/pages.hpp"

namespace postern {

void require_proof(const Visit& visit, std::string_view purpose) {
  if (approves_by_passkey(visit.gateway, visit.user)) require_passkey(visit, purpose);
}

void require_passkey(const Visit& visit, std::string_view purpose) {
  const auto answer = visit.field("passkey");
  if (answer.empty()) {
    throw Error(Code::denied,
                "This needs your passkey, so nothing was done. Open the page again, in a browser "
                "that runs its script.");
  }
  visit.gateway.logins.passkeys().confirm(visit.user, {visit.csrf, purpose}, answer);
}

web::Response offer_challenge(Gateway& gateway, const web::Request& request, const Visit* visit) {
  const auto& passkeys = gateway.logins.passkeys();
  const auto& site = passkeys.site();
  const auto origin = request.header("Origin").value_or(site.url);
  if (!contains(site.origins, origin)) {
    auto refusal =
        web::plain_text(cat("Passkeys do not work at this address. Open the dashboard at ",
                            site.url, ", or make this address serve.public_url in the settings."));
    refusal.status = 409;
    return refusal;
  }
  if (visit == nullptr) {
    return web::plain_text(
        to_text(json::object{{"challenge", base64(passkeys.challenge(Passkeys::kLogin))}}));
  }
  Strings known;
  for (const auto& passkey : store::passkeys(*gateway.db.read(), visit->user.id)) {
    if (passkey.host == host_of(origin)) known.push_back(base64(passkey.credential));
  }
  return web::plain_text(to_text(
      json::object{{"challenge", base64(passkeys.challenge({visit->csrf, visit->field("digest")}))},
                   {"known", to_array(known)},
                   {"user", base64(passkeys.handle_of(visit->user))},
                   {"name", visit->user.name}}));
}

}  // namespace postern
