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

Declarations Services::with_commands(std::string_view kind, Declarations all) {
  const auto keys = "name url header api secret ca_pem local";
  all.add({cat(kind, ".add"), keys}, [this, kind](const Arguments& args) {
    const NewUpstream wanted{args.text("name"), args.text("url"),    args.text("header"),
                             args.text("api"),  args.text("secret"), args.text("ca_pem"),
                             args.flag("local")};
    return upstream_json(args.actor(), add(args.actor(), kind, wanted));
  });
  all.add({cat(kind, ".list"), ""}, [this, kind](const Arguments& args) {
    const auto own = [&](const Actor& actor) { return list(actor, kind); };
    return items_of(args.actors(), own, upstream_json);
  });
  all.add({cat(kind, ".remove"), "name"}, [this, kind](const Arguments& args) -> json::object {
    const auto name = args.text("name");
    return {{"name", name},
            {"dependents", to_array(dependents(args.actor(), kind, name))},
            {"withdrawn", remove(args.actor(), kind, name)}};
  });
  return all;
}

}  // namespace postern
