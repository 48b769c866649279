// The visitor's other MCP servers. No form here can name a program.
#include "web/pages/admin/upstreams.hpp"

#include "gateway/features/runs/diff.hpp"
#include "gateway/frontends/dashboard/admin/forms.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

web::UpstreamView upstream_view(const UpstreamInfo& info) {
  const auto tools = mapped(info.catalog->pinned.tools, [](const Definition& tool) {
    return web::UpstreamView::Tool{tool.name, std::string(tool.hint()),
                                   text_at(tool.whole, "description")};
  });
  return {info.record.name,
          info.describe(),
          info.record.api == "http",
          tools,
          info.catalog->offered.left_out,
          info.condition.problem,
          info.condition.changed.has_value()};
}

web::Response to_server(const Visit& visit, std::string_view name, std::string_view outcome) {
  return web::redirect(cat(visit.base, "/settings/upstream?name=", name, "&done=", outcome));
}

web::Response show_servers(const Visit& visit) {
  return web::upstreams_page(frame_for(visit),
                             mapped(visit.upstreams.list(visit.actor), upstream_view));
}

web::Response show_server(const Visit& visit) {
  const auto info = visit.upstreams.find(visit.actor, asked(visit, "name"));
  auto view = upstream_view(info);
  view.digest = info.catalog->offered.digest();
  for (const auto& change : tool_changes(info.catalog->pinned, info.catalog->offered)) {
    view.changes.push_back({.path = change.name,
                            .change = std::string(change.word()),
                            .lines = sandbox::diff_lines(change.before, change.after)});
  }
  return web::upstream_page(frame_for(visit), view);
}

// Without the session's key, which the server would otherwise learn.
McpSignIn way_back(const Visit& visit) {
  return {visit.core.site.url + "/settings/upstreams/return", typed(visit, "client_id")};
}

web::Response send_to_sign_in(const Visit& visit, std::string_view name, const std::string& url) {
  return web::upstream_sign_in_page(frame_for(visit), name, net::follow(url, url).value().url.host,
                                    url);
}

web::Response show_new_server(const Visit& visit) {
  return web::new_upstream_page(frame_for(visit), {});
}

// A grant may have its name already, so this can widen a token.
web::Response add_server(const Visit& visit) {
  require_proof(visit, "upstream");
  const auto again = [&](const auto& state) {
    return web::new_upstream_page(frame_for(visit), state);
  };
  return attempt(visit, again, [&] {
    const NewMcpServer wanted{{typed_name(visit), required(visit, "url", "the server's URL"),
                               typed(visit, "header"), "", visit.field("secret"),
                               typed(visit, "ca_pem")}};
    std::optional<std::string> url;
    visit.users.with_local_code(visit.actor, typed(visit, "local_code"), [&](const Actor& actor) {
      url = visit.upstreams.add(actor, wanted, way_back(visit));
    });
    const auto& name = wanted.endpoint.name;
    return url ? send_to_sign_in(visit, name, *url) : to_server(visit, name, "pinned");
  });
}

web::Response sign_in_to_server(const Visit& visit) {
  const auto name = asked(visit, "name");
  return send_to_sign_in(visit, name,
                         visit.upstreams.sign_in_again(visit.actor, name, way_back(visit)));
}

web::Response show_return(const Visit& visit) {
  return web::upstream_return_page(frame_for(visit), visit.request.query);
}

web::Response finish_server_sign_in(const Visit& visit) {
  return to_server(visit,
                   visit.upstreams.finish_sign_in(visit.actor, '?' + visit.field("redirected")),
                   "server-signed-in");
}

web::Response check_server(const Visit& visit) {
  return to_server(visit, visit.upstreams.check(visit.actor, asked(visit, "name")).record.name,
                   "checked");
}

web::Response accept_changes(const Visit& visit) {
  require_proof(visit, visit.field("digest"));
  visit.upstreams.accept(visit.actor, asked(visit, "name"), visit.field("digest"));
  return to_server(visit, asked(visit, "name"), "accepted");
}

web::Response ask_to_remove_server(const Visit& visit) {
  const auto name = visit.upstreams.find(visit.actor, asked(visit, "name")).record.name;
  return confirm(visit, "settings/upstreams", cat("Remove the MCP server ", name, "?"),
                 "Postern forgets its secret, and withdraws the calls that wait." +
                     who_loses_it(visit.services.dependents(visit.actor, Upstream::kMcp, name)),
                 "Remove");
}

web::Response remove_server(const Visit& visit) {
  visit.upstreams.remove(visit.actor, asked(visit, "name"));
  return done(visit, "settings/upstreams", "removed");
}

}  // namespace

std::vector<Route> upstream_routes() {
  return {{"settings/upstreams", show_servers},
          {"settings/upstreams/new", show_new_server, add_server},
          {"settings/upstreams/return", show_return, finish_server_sign_in},
          {"settings/upstream", show_server},
          {"settings/upstream/check", nullptr, check_server},
          {"settings/upstream/accept", nullptr, accept_changes},
          {"settings/upstream/sign-in", nullptr, sign_in_to_server},
          {"settings/upstream/remove", ask_to_remove_server, remove_server}};
}

}  // namespace postern::admin
