// The commands about other MCP servers.
#include "gateway/features/runs/diff.hpp"
#include "gateway/features/upstreams/upstreams.hpp"

namespace postern {
namespace {

json::object server_json(const Actor& actor, const UpstreamInfo& info) {
  const auto& [record, catalog, condition] = info;
  const bool is_program = record.api == "stdio";
  const auto tools = to_array(catalog->pinned.tools, [](const Definition& tool) {
    return json::object{{"name", tool.name},
                        {"hint", tool.hint()},
                        {"description", text_at(tool.whole, "description")}};
  });
  return {
      {"name", record.name},
      {"user", actor.user().name},
      {"at", is_program ? join(strings_at(stored_object(record.url), "command"), " ") : record.url},
      {"words", to_array(info.describe())},
      {"tools", tools},
      {"left_out", to_array(catalog->offered.left_out)},
      {"state", condition.failed    ? "failing"
                : condition.changed ? "changed"
                                    : "ok"},
      {"problem", condition.problem}};
}

json::object change_json(const ToolChange& change) {
  const auto lines = to_array(
      sandbox::diff_lines(change.before, change.after),
      [](const web::DiffLine& line) { return json::string(cat(line.mark, ' ', line.text)); });
  return {{"name", change.name}, {"change", change.word()}, {"lines", lines}};
}

McpSignIn sign_in_way(const Arguments& args) {
  return {args.text("redirect"), args.text("client_id")};
}

}  // namespace

Declarations Upstreams::declare() {
  Declarations all{{}, {&kind_}};
  all.add({"upstream.add",
           "name url header secret ca_pem local program variables secret_env redirect client_id"},
          [this](const Arguments& args) -> json::object {
            NewMcpServer wanted{{args.text("name"), args.text("url"), args.text("header"), "",
                                 args.text("secret"), args.text("ca_pem"), args.flag("local")},
                                std::nullopt,
                                args.object("variables"),
                                args.text("secret_env")};
            if (args.has("program"))
              wanted.program = ServerProgram::from_json(args.object("program"));
            const auto actor = args.actor();
            if (const auto url = add(actor, wanted, sign_in_way(args))) return {{"open", *url}};
            return server_json(actor, find(actor, wanted.endpoint.name));
          });
  all.add({"upstream.sign_in", "name redirect client_id"},
          [this](const Arguments& args) -> json::object {
            return {{"open", sign_in_again(args.actor(), args.text("name"), sign_in_way(args))}};
          });
  all.add({"upstream.finish_sign_in", "redirected"}, [this](const Arguments& args) {
    const auto actor = args.actor();
    return server_json(actor, find(actor, finish_sign_in(actor, args.text("redirected"))));
  });
  all.add({"upstream.list", ""}, [this](const Arguments& args) {
    return items_of(args.actors(), std::bind_front(&Upstreams::list, this), server_json);
  });
  all.add({"upstream.review", "name"}, [this](const Arguments& args) {
    const auto actor = args.actor();
    const auto info = check(actor, args.text("name"));
    auto result = server_json(actor, info);
    result["changes"] =
        to_array(tool_changes(info.catalog->pinned, info.catalog->offered), change_json);
    result["digest"] = info.catalog->offered.digest();
    return result;
  });
  all.add({"upstream.accept", "name digest"}, [this](const Arguments& args) {
    accept(args.actor(), args.text("name"), args.text("digest"));
    return json::object();
  });
  all.add({"upstream.remove", "name"}, [this](const Arguments& args) -> json::object {
    const auto actor = args.actor();
    const auto name = args.text("name");
    return {{"name", name},
            {"dependents", to_array(services_.dependents(actor, Upstream::kMcp, name))},
            {"withdrawn", remove(actor, name)}};
  });
  return all;
}

}  // namespace postern
