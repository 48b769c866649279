// The visitor's HTTP services and model vendors.
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/settings.hpp"

namespace postern::admin {
namespace {

struct UpstreamPages {
  std::string_view noun;    // Also its Upstream::kind.
  std::string_view detail;  // The one field in which the two differ,
  std::string_view usual;   // and what it holds at first.
  web::Response (*list)(const web::Frame&, const std::vector<web::EndpointView>&);
  web::Response (*form)(const web::Frame&, const web::FormState&);

  std::string place() const { return cat("settings/", noun, 's'); }
};

constexpr UpstreamPages kService{Upstream::kService, "header", "Authorization", web::services_page,
                                 web::new_service_page};
constexpr UpstreamPages kModel{Upstream::kModel, "api", "anthropic", web::models_page,
                               web::new_model_page};

template <const UpstreamPages& kPages>
web::Response show_upstreams(const Visit& visit) {
  const auto views = mapped(visit.services.list(visit.actor, kPages.noun), [](const auto& one) {
    return web::EndpointView{one.name, one.url, one.api.empty() ? one.header : one.api,
                             !one.sealed_secret.empty()};
  });
  return kPages.list(frame_for(visit), views);
}

template <const UpstreamPages& kPages>
web::Response show_new_upstream(const Visit& visit) {
  web::FormState state;
  state.values.emplace(kPages.detail, kPages.usual);
  return kPages.form(frame_for(visit), state);
}

template <const UpstreamPages& kPages>
web::Response add_upstream(const Visit& visit) {
  const auto again = [&](const auto& state) { return kPages.form(frame_for(visit), state); };
  return attempt(visit, again, [&] {
    const NewUpstream wanted{typed_name(visit),      required(visit, "url", "the base URL"),
                             typed(visit, "header"), typed(visit, "api"),
                             visit.field("secret"),  typed(visit, "ca_pem")};
    visit.users.with_local_code(visit.actor, typed(visit, "local_code"), [&](const Actor& actor) {
      visit.services.add(actor, kPages.noun, wanted);
    });
    return done(visit, kPages.place(), "added");
  });
}

template <const UpstreamPages& kPages>
web::Response ask_to_remove_upstream(const Visit& visit) {
  const auto name = one_named(visit.services.list(visit.actor, kPages.noun), asked(visit, "name"),
                              &Upstream::name)
                        .name;
  return confirm(visit, kPages.place(), cat("Remove the ", kPages.noun, ' ', name, "?"),
                 "Postern forgets its secret, and no agent can reach it any more." +
                     who_loses_it(visit.services.dependents(visit.actor, kPages.noun, name)),
                 "Remove");
}

template <const UpstreamPages& kPages>
web::Response remove_upstream(const Visit& visit) {
  visit.services.remove(visit.actor, kPages.noun, asked(visit, "name"));
  return done(visit, kPages.place(), "removed");
}

web::Response draw_key(const Visit& visit, const web::FormState& state) {
  const auto vendor = one_named(visit.services.list(visit.actor, kModel.noun), asked(visit, "name"),
                                &Upstream::name);
  return web::model_key_page(frame_for(visit), state, {vendor.name, vendor.url});
}

web::Response show_key(const Visit& visit) { return draw_key(visit, {}); }

web::Response replace_key(const Visit& visit) {
  return attempt(visit, std::bind_front(draw_key, std::cref(visit)), [&] {
    visit.services.replace_key(visit.actor, asked(visit, "name"), visit.field("secret"));
    return done(visit, kModel.place(), "rekeyed");
  });
}

}  // namespace

std::vector<Route> service_routes() {
  return {{"settings/services", show_upstreams<kService>},
          {"settings/services/new", show_new_upstream<kService>, add_upstream<kService>},
          {"settings/services/remove", ask_to_remove_upstream<kService>, remove_upstream<kService>},
          {"settings/models", show_upstreams<kModel>},
          {"settings/models/new", show_new_upstream<kModel>, add_upstream<kModel>},
          {"settings/models/key", show_key, replace_key},
          {"settings/models/remove", ask_to_remove_upstream<kModel>, remove_upstream<kModel>}};
}

}  // namespace postern::admin
