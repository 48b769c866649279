// The visitor's profile, and what an admin may do to others.

#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/settings.hpp"

namespace postern::admin {
namespace {

constexpr std::string_view kUsers = "settings/users";

web::Response draw_profile(const Visit& visit, const web::FormState& state) {
  auto zones = time_zones();
  if (!contains(zones, visit.user.time_zone)) zones.push_back(visit.user.time_zone);
  return web::profile_page(frame_for(visit), state, zones);
}

web::Response show_profile(const Visit& visit) {
  return draw_profile(visit, {.values = {{"time_zone", visit.user.time_zone},
                                         {"working_hours", visit.user.working_hours}}});
}

web::Response save_profile(const Visit& visit) {
  const auto again = [&](const auto& state) { return draw_profile(visit, state); };
  return attempt(visit, again, [&] {
    visit.users.set_profile(visit.actor, {required(visit, "time_zone", "a time zone"),
                                          required(visit, "working_hours", "your working hours")});
    return done(visit, "settings/profile", "saved");
  });
}

web::Response show_users(const Visit& visit) {
  const auto views = mapped(visit.users.list(visit.actor), [](const auto& user) {
    return web::UserView{user.name, user.admin, user.paused};
  });
  return web::users_page(frame_for(visit), views);
}

web::Response show_new_user(const Visit& visit) { return web::new_user_page(frame_for(visit), {}); }

web::Response add_user(const Visit& visit) {
  const auto again = [&](const auto& state) { return web::new_user_page(frame_for(visit), state); };
  return attempt(visit, again, [&] {
    visit.users.add(visit.actor, required(visit, "name", "a name"), visit.field("password"),
                    !visit.field("admin").empty(), {.time_zone = visit.user.time_zone});
    return done(visit, kUsers, "added");
  });
}

std::string other_user(const Visit& visit) {
  return visit.users.find_other(visit.actor, asked(visit, "name")).name;
}

web::Response ask_to_pause(const Visit& visit) {
  return confirm(visit, kUsers, cat("Pause the agents of ", other_user(visit), "?"),
                 "None of their tokens will work, and nothing of theirs will be sent. They can "
                 "still log in, and resuming is for them to do.",
                 "Pause");
}

web::Response pause_user(const Visit& visit) {
  visit.users.pause(visit.actor, asked(visit, "name"));
  return done(visit, kUsers, "paused");
}

web::Response ask_to_remove_user(const Visit& visit) {
  return confirm(visit, kUsers, cat("Remove the user ", other_user(visit), "?"),
                 "Their accounts, tokens, queue and history go too. Their mail stays on its "
                 "servers. This cannot be undone.",
                 "Remove");
}

web::Response remove_user(const Visit& visit) {
  visit.users.remove(visit.actor, asked(visit, "name"));
  return done(visit, kUsers, "removed");
}

}  // namespace

std::vector<Route> user_routes() {
  return {{"settings/profile", show_profile, save_profile},
          {kUsers, show_users, nullptr, true},
          {"settings/users/new", show_new_user, add_user, true},
          {"settings/users/pause", ask_to_pause, pause_user, true},
          {"settings/users/remove", ask_to_remove_user, remove_user, true}};
}

}  // namespace postern::admin
