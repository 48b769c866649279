// The commands about notices. They come from whoever owns the home, so any address will do.
#include "gateway/features/notices/notices.hpp"

#include "gateway/features/registry/command.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {
namespace {

User user_of(Gateway& gateway, const json::object& args) {
  return chosen_user(*gateway.db.read(), args);
}

json::object add(Gateway& gateway, const json::object& args) {
  const ChannelRequest request{text_at(args, "name"),   text_at(args, "kind"),
                               text_at(args, "url"),    text_at(args, "token"),
                               text_at(args, "ca_pem"), true};
  return {{"made", gateway.notices->add(user_of(gateway, args), request)}};
}

json::object list(Gateway& gateway, const json::object& args) {
  const auto db = gateway.db.read();
  json::array items;
  for (const auto& user : chosen_users(*db, args)) {
    for (const auto& channel : store::channels(*db, user.id)) {
      items.emplace_back(json::object{{"name", channel.name},
                                      {"user", user.name},
                                      {"kind", channel.kind},
                                      {"server", channel.origin},
                                      {"last_notice", to_value(channel.arrived)},
                                      {"problem", channel.problem}});
    }
  }
  return {{"items", std::move(items)}};
}

json::object remove(Gateway& gateway, const json::object& args) {
  gateway.notices->remove(user_of(gateway, args), text_at(args, "name"));
  return {};
}

json::object test(Gateway& gateway, const json::object& args) {
  gateway.notices->test(user_of(gateway, args), text_at(args, "name"));
  return {};
}

json::object times(Gateway& gateway, const json::object& args) {
  const auto user = user_of(gateway, args);
  const auto set = gateway.notices->set_times(
      user,
      {optional_text(args, "quiet"), optional_text(args, "gather"), optional_text(args, "every")});
  return {{"quiet", set.quiet},
          {"time_zone", user.time_zone},
          {"gather", describe_duration(set.gather)},
          {"every", describe_duration(set.every)}};
}

}  // namespace

std::vector<Handler> notice_commands() {
  return {{"notice.add", add},
          {"notice.list", list},
          {"notice.remove", remove},
          {"notice.test", test},
          {"notice.times", times}};
}

}  // namespace postern::control
