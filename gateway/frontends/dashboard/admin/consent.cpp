// Lets an MCP client sign in. The query is the client's, or anyone's who sent the visitor a link.
#include "web/pages/admin/consent.hpp"

#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

constexpr std::size_t kLongestSuggestion = 32;

web::ConsentView consent_view(const Visit& visit, const web::Form& query) {
  web::ConsentView view{.page = web::filtered(frame_of(visit), "authorize", query),
                        .accounts = account_names(visit)};
  if (const auto id = asked(visit, "client_id"); names_document(id))
    view.described_at = document_url(id).value().url.host;
  return view;
}

std::string suggested_name(const ConsentRequest& request) {
  std::string name;
  for (const char c : lower(request.client.name)) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (is_plain || (!name.empty() && !name.ends_with('-'))) name += is_plain ? c : '-';
  }
  name.resize(std::min(name.size(), kLongestSuggestion));
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "client" : name;
}

web::Response draw_consent(const Visit& visit, const std::optional<web::FormState>& typed_before) {
  const auto query = web::parse_form(visit.request.query);
  auto view = consent_view(visit, query);
  const auto request = visit.authorization.read_request(visit.actor, query);
  if (!request) return web::document_page(frame_for(visit), view);
  view.name = request->client.name;
  view.host = request->redirect.host;
  view.is_loopback = request->redirect.is_loopback;
  if (request->flaw) view.flaw = request->flaw->description;
  web::FormState first{grant_defaults({.accounts = view.accounts})};
  first.values["name"] = suggested_name(*request);
  return web::consent_page(frame_for(visit), typed_before.value_or(first), view);
}

web::Response show_consent(const Visit& visit) { return draw_consent(visit, std::nullopt); }

web::Response answer_consent(const Visit& visit) {
  auto& server = visit.authorization;
  const auto query = web::parse_form(visit.request.query);
  if (visit.field("answer") == "fetch") {
    server.fetch_document(visit.actor, asked(visit, "client_id"));
    return web::redirect(consent_view(visit, query).page.str());
  }
  const auto request = server.read_request(visit.actor, query);
  if (!request) return show_consent(visit);
  const auto leave = [&](const std::string& url, bool allowed) {
    return web::leaving_page(frame_for(visit), request->redirect.host, url, allowed);
  };
  if (visit.field("answer") == "decline") return leave(server.refuse(*request), false);
  const auto proof = require_proof(visit, AuthorizationServer::kConsent);
  const auto again = [&](const auto& state) { return draw_consent(visit, state); };
  return attempt(visit, again, [&] {
    return leave(
        server.consent(proof, *request, typed_name(visit), grant_in(visit, grantable(visit))),
        true);
  });
}

}  // namespace

std::vector<Route> consent_routes() { return {{"authorize", show_consent, answer_consent}}; }

}  // namespace postern::admin
