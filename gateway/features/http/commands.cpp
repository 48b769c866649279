// The commands about HTTP services and model vendors.
#include "gateway/features/http/services.hpp"

namespace postern {
namespace {

json::object upstream_json(const Actor& actor, const Upstream& upstream) {
  json::object entry{{"name", upstream.name}, {"user", actor.user().name}, {"url", upstream.url}};
  if (upstream.kind == Upstream::kModel) {
    entry["api"] = upstream.api;
  } else {
    entry["header"] = upstream.header;
  }
  entry["has_secret"] = !upstream.sealed_secret.empty();
  entry["local"] = upstream.local;
  return entry;
}

}  // namespace

std::vector<ControlCommand> Services::commands_for(std::string_view kind) {
  const auto adding = [this, kind](const Arguments& args) {
    const auto actor = args.actor();
    return upstream_json(
        actor, add(actor, kind,
                   {args.text("name"), args.text("url"), args.text("header"), args.text("api"),
                    args.text("secret"), args.text("ca_pem"), args.flag("local")}));
  };
  const auto listing = [this, kind](const Arguments& args) {
    return items_of(
        args.actors(), [&](const Actor& actor) { return list(actor, kind); }, upstream_json);
  };
  const auto removing = [this, kind](const Arguments& args) -> json::object {
    return {{"name", args.text("name")},
            {"withdrawn", remove(args.actor(), kind, args.text("name"))}};
  };
  return {{cat(kind, ".add"), "name url header api secret ca_pem local", adding},
          {cat(kind, ".list"), "", listing},
          {cat(kind, ".remove"), "name", removing}};
}

}  // namespace postern
