#include "gateway/frontends/dashboard/admin/route.hpp"

#include "gateway/frontends/dashboard/admin/forms.hpp"

namespace postern {

std::optional<web::Response> admin_route(const Visit& visit) {
  using namespace admin;
  static const auto routes = [] {
    std::vector<Route> all;
    for (const auto group :
         {token_routes, new_token_routes, consent_routes, automation_routes, automation_form_routes,
          memory_routes, diary_routes, activity_routes, tidied_routes, account_routes,
          sign_in_routes, service_routes, upstream_routes, user_routes}) {
      for (const auto& route : group()) all.push_back(route);
    }
    return all;
  }();
  const auto path = join(visit.path, "/");
  for (const auto& route : routes) {
    const auto answer = visit.posted() ? route.post : route.get;
    if (route.path != path || answer == nullptr) continue;
    if (route.only_admins && !visit.user.admin) {
      throw Error(Code::denied, "Only an admin can see and change the users.");
    }
    return answer(visit);
  }
  return std::nullopt;
}

}  // namespace postern
