// The visitor's profile, and what an admin may do to others: add, pause and remove them. No route
// here shows what is another's, sets their password, or lets their agents go on.
#include <mutex>

#include "gateway/features/registry/command.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/admin/settings.hpp"

namespace postern::admin {
namespace {

constexpr std::string_view kUsers = "settings/users";

web::Response show_profile(const Visit& visit) {
  return web::profile_page(frame_for(visit),
                           {.values = {{"time_zone", visit.user.time_zone},
                                       {"working_hours", visit.user.working_hours}}});
}

web::Response save_profile(const Visit& visit) {
  return attempt(
      visit,
      [&] {
        call_blaming(visit, "user.set",
                     {{"time_zone", required(visit, "time_zone", "a time zone")},
                      {"working_hours", required(visit, "working_hours", "your working hours")}},
                     {{"time zone", "time_zone"}, {"", "working_hours"}});
        return done(visit, "settings/profile", "saved");
      },
      [&](const web::FormState& state) { return web::profile_page(frame_for(visit), state); });
}

web::Response show_all(const Visit& visit) {
  std::vector<web::UserView> views;
  for (const auto& user : store::users(*visit.gateway.db.read())) {
    views.push_back({user.name, user.admin, user.paused});
  }
  return web::users_page(frame_for(visit), views);
}

// The command is recorded in that user's trail, and who gave it in the admin's.
void run_for(const Visit& visit, const std::string& name, std::string_view command,
             std::string_view event, json::object args = {}) {
  auto& gateway = visit.gateway;
  args["user"] = name;
  control::run(gateway, command, args);
  gateway.db.write([&](Tx& tx) {
    gateway.audit.append(tx, {visit.user.name, "", std::string(event), "allow", "", {name}});
  });
}

web::Response show_new(const Visit& visit) { return web::new_user_page(frame_for(visit), {}); }

web::Response add(const Visit& visit) {
  return attempt(
      visit,
      [&] {
        const auto name = new_name(visit, "a user");
        if (store::user_by_name(*visit.gateway.db.read(), name)) {
          throw Mistake("name", "That name is taken. Choose another.");
        }
        checking("password", [&] {
          run_for(visit, name, "user.add", "admin.added",
                  {{"password", visit.field("password")},
                   {"admin", !visit.field("admin").empty()},
                   {"time_zone", visit.user.time_zone}});
        });
        return done(visit, kUsers, "added");
      },
      [&](const web::FormState& state) { return web::new_user_page(frame_for(visit), state); });
}

// Never the visitor, so the last admin stays.
std::string other_user(const Visit& visit) {
  const auto user = store::user_by_name(*visit.gateway.db.read(), asked(visit, "name"));
  if (!user) throw Error(Code::not_found, "There is no such user.");
  if (user->id == visit.user.id) {
    throw Error(Code::denied, "You cannot do this to yourself. Another admin can.");
  }
  return user->name;
}

web::Response ask_to_pause(const Visit& visit) {
  return confirm(visit, kUsers, cat("Pause the agents of ", other_user(visit), "?"),
                 "None of their tokens will work, and nothing of theirs will be sent. They can "
                 "still log in, and resuming is for them to do.",
                 "Pause");
}

web::Response pause(const Visit& visit) {
  run_for(visit, other_user(visit), "pause", "admin.paused");
  return done(visit, kUsers, "paused");
}

web::Response ask_to_remove(const Visit& visit) {
  return confirm(visit, kUsers, cat("Remove the user ", other_user(visit), "?"),
                 "Their accounts, tokens, queue and history go too. Their mail stays on its "
                 "servers. This cannot be undone.",
                 "Remove");
}

web::Response remove(const Visit& visit) {
  // Two admins must not remove each other at once.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  if (!store::user_by_id(*visit.gateway.db.read(), visit.user.id)) {
    throw Error(Code::denied, "Your own login has just been removed.");
  }
  run_for(visit, other_user(visit), "user.remove", "admin.removed");
  return done(visit, kUsers, "removed");
}

}  // namespace

std::vector<Route> user_routes() {
  return {{"settings/profile", show_profile, save_profile},
          {kUsers, show_all, nullptr, true},
          {"settings/users/new", show_new, add, true},
          {"settings/users/pause", ask_to_pause, pause, true},
          {"settings/users/remove", ask_to_remove, remove, true}};
}

}  // namespace postern::admin
