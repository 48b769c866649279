// The commands that read the audit log.
#include "gateway/features/registry/command.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern::control {
namespace {

constexpr std::size_t kPage = 1000;

// A point in time, or a duration before now.
std::optional<Time> time_at(const json::object& args, std::string_view key, Time now) {
  const auto text = optional_text(args, key);
  if (!text) return std::nullopt;
  const auto ago = parse_duration(*text);
  return ago ? now - *ago : parse_time(*text).value();
}

json::object verify(Gateway& gateway, const json::object& args) {
  const auto db = gateway.db.read();
  const sql::Transaction snapshot(*db);
  const auto found = gateway.audit.verify(*db, text_at(args, "head"));
  if (!found.first_bad)
    return {
        {"ok", true}, {"entries", found.entries}, {"pruned", found.pruned}, {"head", found.head}};
  return {{"ok", false}, {"first_bad", *found.first_bad}, {"problem", found.problem}};
}

// One page, from after the entry with the number `after`.
json::object list(Gateway& gateway, const json::object& args) {
  const AuditFilter filter{text_at(args, "user"),
                           text_at(args, "token"),
                           text_at(args, "event"),
                           text_at(args, "verdict"),
                           text_at(args, "mentions"),
                           time_at(args, "since", gateway.now()),
                           time_at(args, "before", gateway.now())};
  json::array items;
  for (const auto& entry : store::audit_entries(*gateway.db.read(), filter,
                                                integer_at(args, "after").value_or(0), kPage)) {
    const auto& what = entry.what;
    items.emplace_back(json::object{{"number", entry.number},
                                    {"time", rfc3339(entry.at)},
                                    {"user", what.user},
                                    {"token", what.token},
                                    {"event", what.event},
                                    {"verdict", what.verdict},
                                    {"rule", what.rule},
                                    {"ids", to_array(what.ids)},
                                    {"addresses", to_array(what.addresses)},
                                    {"key_id", entry.key_id},
                                    {"mac", hex(entry.mac)}});
  }
  return {{"items", std::move(items)}};
}

}  // namespace

std::vector<Handler> audit_commands() { return {{"audit.verify", verify}, {"audit.list", list}}; }

}  // namespace postern::control
