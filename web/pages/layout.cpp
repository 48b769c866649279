// The frame of every page, and the page of an error.
#include "web/pages/layout.hpp"

#include "policy/values/text.hpp"
#include "web/pages/pages.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

Html tab(const Frame& frame, Section section, std::optional<Section> current, std::size_t count) {
  return html(R"(<a href="{}" aria-current="{}">{}{}</a>)", url_of(frame, section),
              section == current ? "page" : "false", section_name(section),
              count == 0 ? Html() : html(R"( <span class="count">{}</span>)", cat(count)));
}

Html top_bar(const Frame& frame, std::optional<Section> current) {
  // The hidden codes are one of the pages of activity.
  if (current == Section::hidden) current = Section::activity;
  Html tabs = tab(frame, Section::queue, current, frame.waiting);
  tabs += tab(frame, Section::drafts, current, frame.drafts);
  for (const auto section :
       {Section::history, Section::agents, Section::activity, Section::settings}) {
    tabs += tab(frame, section, current, 0);
  }
  return html(R"(<header class="top">{}<nav class="tabs" aria-label="Sections">{}</nav>{}
</header>)",
              brand(), tabs,
              post_form(frame, LocalUrl(frame.base) / "logout", "logout",
                        html(R"(<bdi class="user">{}</bdi><button class="plain">Log out</button>)",
                             frame.user)));
}

Html banners(const Frame& frame, std::optional<Section> current) {
  Html all;
  for (const auto& alert : frame.alerts) {
    all.add(
        R"(<p class="alert" role="alert"><strong>Needs attention</strong> <span>{}</span>{}</p>)",
        Prose{alert.words},
        alert.remedy ? html(R"( <a href="{}">{}</a>)", alert.remedy->url, alert.remedy->words)
                     : Html());
  }
  if (frame.notice.empty()) return all;
  Html onward;
  if (const auto& step = frame.next_step)
    onward.add(R"( <a href="{}">{}</a>)", step->url, step->words);
  if (frame.waiting > 0 && current != Section::queue) {
    onward.add(R"( <a href="{}" data-key="n">Next: {} waiting</a>)", url_of(frame, Section::queue),
               cat(frame.waiting));
  }
  all.add(R"(<p class="notice" role="status"><span>{}</span>{}</p>)", frame.notice, onward);
  return all;
}

std::string_view error_heading(int status) {
  if (status == 404) return "Nothing is here";
  if (status == 409) return "This has changed since you saw it";
  if (status == 401 || status == 403) return "That is not allowed";
  if (status == 429) return "Too many tries";
  return status >= 500 ? "Something went wrong" : "That did not work";
}

Html error_text(int status, std::string_view message, const LocalUrl& onward,
                std::string_view label) {
  return html(R"(<p class="eyebrow">Error {}</p><h1>{}</h1><p class="error-message">{}</p>
<a class="button" href="{}">{}</a>)",
              cat(status), error_heading(status), Prose{message}, onward, label);
}

}  // namespace

Response document(std::string_view title, const Html& body, int status) {
  return html_response(
      html(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="format-detection" content="telephone=no, email=no, address=no, date=no">
<title>{} · Postern</title>
<link rel="icon" type="image/svg+xml" href="{}">
<link rel="apple-touch-icon" href="/assets/app-icon.png">
<link rel="manifest" href="/assets/app.webmanifest">
<link rel="stylesheet" href="{}">
<script type="module" src="{}"></script>
<script type="module" src="{}"></script>
<script type="module" src="{}"></script>
<script type="module" src="{}"></script>
<script type="module" src="{}"></script>
</head>
{}
</html>
)",
           title, asset_url("icon.svg"), asset_url("style.css"), asset_url("session.js"),
           asset_url("dashboard.js"), asset_url("live.js"), asset_url("typed.js"),
           asset_url("passkeys.js"), body),
      status);
}

Html brand() {
  return html(R"(<span class="brand"><img src="{}" alt="" width="24" height="24">Postern</span>)",
              asset_url("icon.svg"));
}

Response session_page(const Frame& frame, std::optional<Section> section, const Html& main,
                      int status) {
  const std::string count = frame.waiting == 0 ? "" : cat('(', frame.waiting, ") ");
  const Html body = html(R"(<body class="session" data-base="{}" data-stamp="{}" data-waiting="{}"
 data-approval="{}">
<a class="skip" href="#main">Skip to the content</a>
{}{}
{}
<div class="news" role="status"><p hidden><span></span> <a href="{}">Show</a></p></div>
</body>)",
                         LocalUrl(frame.base), frame.stamp, cat(frame.waiting),
                         frame.approves_by_passkey ? "passkey" : "session", top_bar(frame, section),
                         banners(frame, section), main,
                         url_of(frame, section == Section::drafts ? *section : Section::queue));
  return document(cat(count, section ? section_name(*section) : error_heading(status)), body,
                  status);
}

Html post_form(const Frame& frame, const LocalUrl& target, std::string_view css_class,
               const Html& controls) {
  return html(R"(<form class="{}" method="post" action="{}">
<input type="hidden" name="csrf" value="{}">{}</form>)",
              css_class, target, frame.csrf, controls);
}

Html empty_state(std::string_view heading, std::string_view advice) {
  return html(R"(<div class="empty"><svg viewBox="0 0 48 48" aria-hidden="true">
<path d="M6 27l6-16h24l6 16v11H6zM6 27h11l2 5h10l2-5h11"/></svg><h2>{}</h2><p>{}</p></div>)",
              heading, advice);
}

Response error_page(const Frame* frame, int status, std::string_view message) {
  if (frame != nullptr) {
    const Html text =
        error_text(status, message, url_of(*frame, Section::queue), "Back to the queue");
    return session_page(
        *frame, std::nullopt,
        html(R"(<main id="main" class="single"><div class="panel error">{}</div></main>)", text),
        status);
  }
  return document(
      error_heading(status),
      html(R"(<body class="alone"><main>{}<div class="panel error">{}</div></main></body>)",
           brand(), error_text(status, message, LocalUrl("/"), "Go to the login")),
      status);
}

}  // namespace postern::web
