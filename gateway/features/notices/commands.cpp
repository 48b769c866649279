// The commands about notices.
#include "gateway/features/notices/notices.hpp"

namespace postern {

Declarations Notices::declare() {
  Declarations all;
  all.add(
      {"notice.add", "name kind url token ca_pem"}, [this](const Arguments& args) -> json::object {
        return {{"made", add(args.actor(), {args.text("name"), args.text("kind"), args.text("url"),
                                            args.text("token"), args.text("ca_pem")})}};
      });
  all.add({"notice.list", ""}, [this](const Arguments& args) {
    return items_of(args.actors(), std::bind_front(&Notices::list, this),
                    [](const Actor& actor, const Channel& channel) -> json::object {
                      return {{"name", channel.name},
                              {"user", actor.user().name},
                              {"kind", channel.kind},
                              {"server", channel.origin},
                              {"last_notice", to_value(channel.arrived)},
                              {"problem", channel.problem}};
                    });
  });
  all.add({"notice.remove", "name"}, [this](const Arguments& args) {
    remove(args.actor(), args.text("name"));
    return json::object();
  });
  all.add({"notice.test", "name"}, [this](const Arguments& args) {
    test(args.actor(), args.text("name"));
    return json::object();
  });
  all.add({"notice.times", "quiet gather every"}, [this](const Arguments& args) -> json::object {
    const auto actor = args.actor();
    const auto set = set_times(actor, {args.optional_text("quiet"), args.optional_text("gather"),
                                       args.optional_text("every")});
    return {{"quiet", set.quiet},
            {"time_zone", actor.user().time_zone},
            {"gather", describe_duration(set.gather)},
            {"every", describe_duration(set.every)}};
  });
  return all;
}

}  // namespace postern
