#include "web/pages/admin/upstreams.hpp"

#include "web/pages/admin/agents.hpp"
#include "web/pages/layout.hpp"

namespace postern::web {
namespace {

constexpr std::string_view kUpstreams = "settings/upstreams";

Html condition_of(const UpstreamView& server) {
  if (!server.problem.empty()) return badge("Failing", "danger");
  return server.has_changed ? badge("Changed", "caution") : badge("Working", "good");
}

Html review_of(const Frame& frame, const UpstreamView& server) {
  return part(
      "What it has changed",
      "Agents lack these tools until you accept. A model reads every word of them, so look for "
      "orders, and for anything about other tools.",
      html(R"(<section class="diff" aria-label="The changes">{}</section>{})",
           diff_list(server.changes),
           post_form(
               frame, named(frame, "settings/upstream/accept", server.name), "approve",
               together({hidden_field("digest", server.digest), submit("Accept the changes")}))));
}

Html tools_of(const UpstreamView& server) {
  Html folds;
  for (const auto& [name, hint, description] : server.tools) {
    folds.add(R"(<details><summary><bdi>{}</bdi> <small>says that it {}</small></summary>
<div class="http-body" dir="ltr">{}</div></details>)",
              name, hint, Prose{description});
  }
  Html all = folds.empty() ? quiet_box("It has no tools.")
                           : html(R"(<div class="box folds">{}</div>)", folds);
  for (const auto& sentence : server.left_out)
    all += callout("quiet", "Not offered to agents", isolated(sentence));
  return part(
      "Pinned tools",
      "What the server says of a tool decides nothing. Each token hides, holds or allows it.", all);
}

}  // namespace

Response upstreams_page(const Frame& frame, const std::vector<UpstreamView>& servers) {
  const Html add = link_button(below(frame, kUpstreams) / "new", "Add a server", true);
  Table table("MCP servers", {"Name", "Where", "Tools", "State"});
  for (const auto& server : servers) {
    table.row({text_link(named(frame, "settings/upstream", server.name), server.name),
               isolated(server.words.front()), plain(cat(server.tools.size())),
               condition_of(server)});
  }
  return admin_page(
      frame,
      {kUpstreams, "MCP servers",
       "Other servers whose tools your agents call through Postern, with your approval.",
       table.empty() ? Html() : add},
      table.empty() ? nothing_yet("No MCP server yet",
                                  "Add one for notes, files or tickets. Then choose for each token "
                                  "which of its tools wait for you.",
                                  add)
                    : table.draw());
}

Response upstream_page(const Frame& frame, const UpstreamView& server) {
  const auto url = [&](std::string_view last) {
    return named(frame, cat("settings/upstream/", last), server.name);
  };
  Html content;
  if (!server.problem.empty()) {
    content +=
        callout("danger", "It has failed",
                html(R"(<p class="server-words">{}</p>{})", Prose{server.problem},
                     server.by_url ? post_button(frame, url("sign-in"), "Sign in again") : Html()));
  }
  if (!server.changes.empty()) content += review_of(frame, server);
  content += together({sentences(server.words), tools_of(server)});
  return admin_page(frame,
                    {.place = kUpstreams,
                     .title = server.name,
                     .action = together({post_button(frame, url("check"), "Check now"),
                                         link_button(url("remove"), "Remove")})},
                    content);
}

Response new_upstream_page(const Frame& frame, const FormState& state) {
  const Fields fields(state);
  const Html controls = together(
      {hidden_field("digest", "upstream"),
       fields.input({"name", "Name", "It begins the names of its tools, as in notes__search."}),
       fields.input(
           {.name = "url", .label = "URL", .placeholder = "https://notes.example.org/mcp"}),
       fields.input({"secret", "Secret",
                     "Leave it empty if the server has a sign-in, or needs none.", "password", "",
                     "new-password"}),
       fields.folded(
           "Another header, or a client of your own",
           state.values.contains("header") && !state.values.at("header").empty() ? "header"
                                                                                 : "client_id",
           side_by_side(
               fields.input({"header", "Header", "For the secret. Empty: Authorization."}),
               fields.input({"client_id", "Client id", "If the server lets no client register."}))),
       certificate_field(fields), local_code_field(frame, fields),
       submit("Add", link_button(below(frame, kUpstreams), "Cancel"))});
  return admin_page(frame,
                    {.place = kUpstreams,
                     .title = "Add an MCP server",
                     .lead = "A server that is a program on this machine is added by whoever runs "
                             "Postern, with “postern upstream add”.",
                     .status = state.status()},
                    fields.form(frame, below(frame, kUpstreams) / "new", controls, "approve"));
}

Response upstream_sign_in_page(const Frame& frame, std::string_view name, std::string_view host,
                               const std::string& url) {
  return admin_page(
      frame,
      {kUpstreams, cat("Sign in to ", name),
       "The server has named this site for its sign-in. You come back here afterwards."},
      html(R"(<div class="box destination"><strong dir="ltr">{}</strong>
<p><a class="button primary" href="{}" rel="noreferrer">Sign in there</a></p></div>)",
           host, OutsideUrl{url}));
}

Response upstream_return_page(const Frame& frame, std::string_view query) {
  return admin_page(
      frame, {kUpstreams, "Finish the sign-in", "Postern will now ask the server for its tools."},
      post_form(frame, below(frame, kUpstreams) / "return", "box entry",
                together({hidden_field("redirected", query), submit("Finish")})));
}

}  // namespace postern::web
