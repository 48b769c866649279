// The commands that read the audit log.
#include "gateway/features/activity/activity.hpp"

namespace postern {
namespace {

// A point in time, or a duration before now.
std::optional<Time> time_in(const std::optional<std::string>& text, Time now) {
  if (!text) return std::nullopt;
  const auto ago = parse_duration(*text);
  return ago ? now - *ago : parse_time(*text).value();
}

json::object entry_json(const Actor& /*actor*/, const AuditEntry& entry) {
  const auto& what = entry.what;
  return {{"number", entry.number},
          {"time", rfc3339(entry.at)},
          {"user", what.user},
          {"token", what.token},
          {"event", what.event},
          {"verdict", what.verdict},
          {"rule", what.rule},
          {"ids", to_array(what.ids)},
          {"addresses", to_array(what.addresses)},
          {"key_id", entry.key_id},
          {"mac", hex(entry.mac)}};
}

}  // namespace

Declarations Activity::declare() {
  Declarations all;
  all.add({"audit.verify", "head"}, [this](const Arguments& args) -> json::object {
    const auto found = verify(args.sender(), args.text("head"));
    if (found.first_bad)
      return {{"ok", false}, {"first_bad", *found.first_bad}, {"problem", found.problem}};
    return {
        {"ok", true}, {"entries", found.entries}, {"pruned", found.pruned}, {"head", found.head}};
  });
  all.add({"audit.list", "token event verdict mentions since before after"},
          [this](const Arguments& args) {
            const AuditFilter filter{args.text("user"),
                                     args.text("token"),
                                     args.text("event"),
                                     args.text("verdict"),
                                     args.text("mentions"),
                                     time_in(args.optional_text("since"), core_.now()),
                                     time_in(args.optional_text("before"), core_.now())};
            const auto page = [&](const Actor& actor) {
              return entries(actor, filter, args.integer("after"));
            };
            return items_of({args.sender()}, page, entry_json);
          });
  return all;
}

}  // namespace postern
