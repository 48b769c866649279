// The commands about people.
#include "gateway/features/users/users.hpp"

namespace postern {
namespace {

json::object user_json(const User& user) {
  return {{"name", user.name},
          {"admin", user.admin},
          {"paused", user.paused},
          {"time_zone", user.time_zone},
          {"working_hours", user.working_hours}};
}

Profile profile_in(const Arguments& args) {
  return {args.optional_text("time_zone"), args.optional_text("working_hours")};
}

}  // namespace

Declarations Users::declare() {
  Declarations all;
  all.add({"user.add", "password admin time_zone working_hours"}, [this](const Arguments& args) {
    return user_json(add(args.sender(), args.text("user"), args.text("password"),
                         args.flag("admin"), profile_in(args)));
  });
  all.add({"user.set", "time_zone working_hours"}, [this](const Arguments& args) {
    return user_json(set_profile(args.actor(), profile_in(args)));
  });
  all.add({"user.passwd", "password"}, [this](const Arguments& args) {
    return user_json(set_password(args.actor(), args.text("password")));
  });
  all.add({"user.reset_passkeys", ""},
          [this](const Arguments& args) { return user_json(reset_passkeys(args.actor())); });
  all.add({"user.allow_local", ""}, [this](const Arguments& args) -> json::object {
    return {{"code", make_local_code(args.actor())}};
  });
  all.add({"user.remove", ""}, [this](const Arguments& args) {
    return user_json(remove(args.sender(), args.actor().user().name));
  });
  all.add({"user.list", ""}, [this](const Arguments& args) {
    return items_of({args.sender()}, std::bind_front(&Users::list, this),
                    [](const Actor&, const User& user) { return user_json(user); });
  });
  all.add({"pause", ""},
          [this](const Arguments& args) { return user_json(set_paused(args.actor(), true)); });
  all.add({"resume", ""}, [this](const Arguments& args) {
    const bool restored =
        store::restored_from(*core_.db.read(), args.actor().user().id).has_value();
    auto result = user_json(set_paused(args.actor(), false));
    result["restored"] = restored;
    return result;
  });
  return all;
}

}  // namespace postern
