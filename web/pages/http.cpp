// The cards of a request to a service and of a call to a tool. Their values come from an agent.
// They stay text, and nothing that would leave is cut or shown only behind a fold.
#include "web/views/http.hpp"
#include "policy/values/text.hpp"
#include "web/pages/words.hpp"
#include "web/views/upstream.hpp"

namespace postern::web {
namespace {

constexpr int kWidestMargin = 12;  // A wider one could push its line out of sight.

Html rows(const HttpCard::Pairs& pairs) {
  Html out;
  for (const auto& [name, value] : pairs) {
    out.add(R"(<div><dt><bdi>{}</bdi></dt><dd><bdi>{}</bdi></dd></div>)", name, Prose{value});
  }
  return out;
}

Html part(std::string_view heading, const Html& pairs) {
  if (pairs.empty()) return {};
  return html(R"(<div class="http-part"><h4>{}</h4><dl class="http-pairs">{}</dl></div>)", heading,
              pairs);
}

// Each line has its margin drawn apart, since a long run of blanks would be shown by its length.
Html indented(std::string_view text) {
  Html out;
  for (auto line : split(text, '\n')) {
    Html margin;
    for (int level = 0; level < kWidestMargin && line.starts_with("  "); ++level) {
      margin.add("<i>  </i>");
      line.remove_prefix(2);
    }
    out.add(R"(<div class="http-line">{}<span>{}</span></div>)", margin, line);
  }
  return out;
}

Html body(const HttpCard& request) {
  if (request.body.empty()) return {};
  Html text = html(R"(<div class="http-body" dir="ltr">{}</div>)", Prose{request.body});
  if (!request.laid_out.empty() && request.laid_out != request.body) {
    text = html(R"(<div class="http-body" dir="ltr">{}</div>
<details><summary>The same, as it is sent</summary>{}</details>)",
                indented(request.laid_out), text);
  }
  return html(R"(<div class="http-part"><h4>Body <span>{}</span></h4>{}</div>)",
              file_size(request.body.size()), text);
}

}  // namespace

Html content_of(const Frame& /*frame*/, const CardView& /*view*/, const HttpCard& content) {
  Html headers = rows(content.headers);
  if (!content.secret_header.empty()) {
    headers.add(R"(<div><dt>{}</dt><dd>•••••••• <span class="aside">your secret for {}</span></dd>
</div>)",
                content.secret_header, content.service);
  }
  Html parts = part("Query", rows(content.query));
  parts += part("Headers", headers);
  parts += body(content);
  Html answer =
      content.status == 0
          ? Html()
          : html(R"(<p class="http-status {}">The service answered with the status {}.</p>)",
                 content.status >= 400 ? "refused" : "", cat(content.status));
  if (!content.error_text.empty())
    answer.add(R"(<div class="http-body http-error" dir="ltr">{}</div>)",
               Prose{content.error_text});
  return html(R"(<section class="http" aria-label="The request"><header>
<p class="aside">To the service <bdi>{}</bdi></p>
<h3 dir="ltr"><span class="http-method">{}</span> <span><b>{}</b>{}</span></h3>{}</header>{}
</section>)",
              content.service, content.method, content.origin, content.target, answer, parts);
}

Html content_of(const Frame& /*frame*/, const CardView& /*view*/, const ToolCard& content) {
  Html parts;
  for (const auto& [name, value, is_text, declared] : content.arguments) {
    parts.add(R"(<div class="http-part"><h4><bdi>{}</bdi> <span>{}{}</span></h4>
<div class="http-body" dir="ltr">{}</div></div>)",
              name,
              !is_text        ? "JSON"
              : value.empty() ? "empty text"
                              : "text",
              declared ? "" : ", which the tool does not declare",
              is_text ? html("{}", Prose{value}) : indented(value));
  }
  if (parts.empty()) parts.add(R"(<p class="http-part aside">It has no arguments.</p>)");
  Html about;
  if (!content.description.empty()) {
    about.add(R"(<details><summary>What the server says of this tool</summary>
<div class="http-body" dir="ltr">{}</div></details>)",
              Prose{content.description});
  }
  if (!content.result.empty()) {
    parts.add(
        R"(<div class="http-part"><h4>{}</h4><div class="http-body http-error" dir="ltr">{}</div></div>)",
        content.refused ? "The server answered with an error" : "The server answered",
        Prose{content.result});
  }
  return html(R"(<section class="http" aria-label="The call"><header>
<p class="aside">To the MCP server <bdi>{}</bdi></p><h3 dir="ltr"><b>{}</b></h3>{}</header>{}</section>)",
              content.server, content.tool, about, parts);
}

}  // namespace postern::web
