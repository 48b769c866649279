// What an approval needs beyond a session or a password, where its owner has turned that on.
//
// Any form can need it. Give the form the class `approve` and a hidden field `digest` that names
// its purpose, and call require_proof() with that same purpose. A button of the form that needs
// none has data-proof="none".
#include "gateway/core/identity/passkey_store.hpp"
#include "gateway/frontends/dashboard/visit.hpp"
#include "web/pages/pages.hpp"

namespace postern {

Proof require_proof(const Visit& visit, std::string_view purpose) {
  return visit.approvals.by_session(visit.session, purpose, visit.field("passkey"));
}

web::Response offer_challenge(const Handles& with, const web::Request& request,
                              const Visit* visit) {
  const auto& passkeys = with.logins.passkeys();
  const auto& site = with.core.site;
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
  for (const auto& passkey : store::passkeys(*with.core.db.read(), visit->user.id)) {
    if (passkey.host == host_of(origin)) known.push_back(base64(passkey.credential));
  }
  return web::plain_text(to_text(
      json::object{{"challenge", base64(passkeys.challenge({visit->csrf, visit->field("digest")}))},
                   {"known", to_array(known)},
                   {"user", base64(passkeys.handle_of(visit->user))},
                   {"name", visit->user.name}}));
}

}  // namespace postern
