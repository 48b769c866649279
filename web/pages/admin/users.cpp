// The pages about people: one's own profile, and an admin's list.
#include "web/pages/admin/settings.hpp"

namespace postern::web {

Response profile_page(const Frame& frame, const FormState& state, const Strings& zones) {
  const Fields fields(state);
  const Html controls = together(
      {fields.select({"time_zone", "Time zone", "Times here and in the calendar are shown in it."},
                     mapped(zones, [](const auto& zone) { return Choice{zone, zone}; })),
       fields.input({"working_hours", "Working hours",
                     "Such as Mon-Fri 09:00-17:00. Agents look for free time within them."}),
       submit("Save")});
  return admin_page(frame,
                    {.place = "settings/profile",
                     .title = "Profile",
                     .lead = cat("You are logged in as ", frame.user, "."),
                     .status = state.status()},
                    fields.form(frame, below(frame, "settings/profile"), controls));
}

Response users_page(const Frame& frame, const std::vector<UserView>& users) {
  Table table("Users", {"Name", "Role", "Agents", ""});
  for (const auto& user : users) {
    const bool self = user.name == frame.user;
    Html buttons;
    if (!self && !user.paused) {
      buttons += link_button(named(frame, "settings/users/pause", user.name), "Pause");
    }
    if (!self) buttons += link_button(named(frame, "settings/users/remove", user.name), "Remove");
    table.row({with_note(isolated(user.name), self ? "You" : ""),
               plain(user.admin ? "Admin" : "User"),
               user.paused ? badge("Paused", "caution") : badge("Running", "active"), buttons});
  }
  return admin_page(frame,
                    {"settings/users", "Users",
                     "An admin adds, pauses and removes people, but cannot read their mail, "
                     "approve for them or set their password.",
                     link_button(below(frame, "settings/users/new"), "Add a user", true)},
                    table.draw());
}

Response new_user_page(const Frame& frame, const FormState& state) {
  const Fields fields(state);
  const auto back = below(frame, "settings/users");
  const Html controls =
      together({fields.input({"name", "User name"}),
                fields.input({"password", "First password",
                              "At least 12 characters. You know it, so ask them to change it "
                              "before they add an account.",
                              "password", "", "new-password"}),
                fields.checkbox({"admin", "Admin", "Can add, pause and remove users."}),
                submit("Add", link_button(back, "Cancel"))});
  return admin_page(frame,
                    {.place = "settings/users", .title = "Add a user", .status = state.status()},
                    fields.form(frame, back / "new", controls));
}

}  // namespace postern::web
