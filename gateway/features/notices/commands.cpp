// The commands about notices.
#include "gateway/features/notices/notices.hpp"

namespace postern {

Declarations Notices::declare() {
  const auto adding = [this](const Arguments& args) -> json::object {
    return {{"made", add(args.actor(), {args.text("name"), args.text("kind"), args.text("url"),
                                        args.text("token"), args.text("ca_pem")})}};
  };
  const auto listing = [this](const Arguments& args) {
    return items_of(args.actors(), std::bind_front(&Notices::list, this),
                    [](const Actor& actor, const Channel& channel) -> json::object {
                      return {{"name", channel.name},
                              {"user", actor.user().name},
                              {"kind", channel.kind},
                              {"server", channel.origin},
                              {"last_notice", to_value(channel.arrived)},
                              {"problem", channel.problem}};
                    });
  };
  const auto removing = [this](const Arguments& args) {
    remove(args.actor(), args.text("name"));
    return json::object();
  };
  const auto testing = [this](const Arguments& args) {
    test(args.actor(), args.text("name"));
    return json::object();
  };
  const auto timing = [this](const Arguments& args) -> json::object {
    const auto actor = args.actor();
    const auto set = set_times(actor, {args.optional_text("quiet"), args.optional_text("gather"),
                                       args.optional_text("every")});
    return {{"quiet", set.quiet},
            {"time_zone", actor.user().time_zone},
            {"gather", describe_duration(set.gather)},
            {"every", describe_duration(set.every)}};
  };
  return {{},
          {},
          {{"notice.add", "name kind url token ca_pem", adding},
           {"notice.list", "", listing},
           {"notice.remove", "name", removing},
           {"notice.test", "name", testing},
           {"notice.times", "quiet gather every", timing}}};
}

}  // namespace postern
