// The frame of every page, and the two pages that need no session: login and error.
#include "web/pages/layout.hpp"

#include "policy/values/text.hpp"
#include "web/pages.hpp"
#include "web/pages/responses.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

// The title never holds a mail's words: a browser keeps it in its history, and may sync that.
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
<link rel="stylesheet" href="{}">
<script type="module" src="{}"></script>
</head>
{}
</html>
)",
           title, asset_url("icon.svg"), asset_url("style.css"), asset_url("dashboard.js"), body),
      status);
}

Html brand() {
  return html(R"(<span class="brand"><img src="{}" alt="" width="24" height="24">Postern</span>)",
              asset_url("icon.svg"));
}

Html tab(const Frame& frame, Section section, std::optional<Section> current, std::size_t count) {
  return html(R"(<a href="{}" aria-current="{}">{}{}</a>)", url_of(frame, section),
              section == current ? "page" : "false", section_name(section),
              count == 0 ? Html() : html(R"( <span class="count">{}</span>)", cat(count)));
}

Html top_bar(const Frame& frame, std::optional<Section> current) {
  return html(R"(<header class="top">{}<nav class="tabs" aria-label="Sections">{}{}{}{}</nav>{}
</header>)",
              brand(), tab(frame, Section::queue, current, frame.waiting),
              tab(frame, Section::drafts, current, frame.drafts),
              tab(frame, Section::history, current, 0), tab(frame, Section::hidden, current, 0),
              post_form(frame, LocalUrl(frame.base) / "logout", "logout",
                        html(R"(<bdi class="user">{}</bdi><button class="plain">Log out</button>)",
                             frame.user)));
}

Html banners(const Frame& frame, std::optional<Section> current) {
  Html all;
  for (const auto& alert : frame.alerts) {
    all.add(R"(<p class="alert" role="alert"><strong>Needs attention</strong> <span>{}</span></p>)",
            Prose{alert});
  }
  if (frame.notice.empty()) return all;
  Html onward;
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

// The script, on a page with no session, may "resume" the one that it remembers or "forget" it.
std::string_view memory_order(const LoginView& view) {
  if (view.ended) return "forget";
  return view.error.empty() ? "resume" : "keep";
}

}  // namespace

std::string_view section_name(Section section) {
  static constexpr std::array kNames{"Queue", "Drafts", "History", "Hidden codes"};
  return kNames.at(static_cast<std::size_t>(section));
}

Response session_page(const Frame& frame, std::optional<Section> section, const Html& main,
                      int status) {
  const std::string count = frame.waiting == 0 ? "" : cat('(', frame.waiting, ") ");
  const Html body = html(R"(<body class="session" data-base="{}" data-stamp="{}" data-waiting="{}">
<a class="skip" href="#main">Skip to the content</a>
{}{}
{}
<div class="news" role="status"><p hidden><span></span> <a href="{}">Show</a></p></div>
</body>)",
                         LocalUrl(frame.base), frame.stamp, cat(frame.waiting),
                         top_bar(frame, section), banners(frame, section), main,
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

Response login_page(const LoginView& view, int status) {
  Html message;
  if (!view.error.empty()) {
    message.add(R"(<p class="login-error" role="alert">{}</p>)", Prose{view.error});
  } else if (view.ended) {
    message.add(R"(<p class="login-notice" role="status">You are logged out.</p>)");
  }
  const bool named = !view.user.empty();
  const Html user = named ? html(R"(<input id="user" name="user" value="{}" required
 autocomplete="username" autocapitalize="none" spellcheck="false">)",
                                 view.user)
                          : html(R"(<input id="user" name="user" required autofocus
 autocomplete="username" autocapitalize="none" spellcheck="false">)");
  const Html password = named ? html(R"(<input id="password" name="password" type="password"
 required autofocus autocomplete="current-password">)")
                              : html(R"(<input id="password" name="password" type="password"
 required autocomplete="current-password">)");
  return document("Log in",
                  html(R"(<body class="alone" data-memory="{}"><main>{}
<form class="panel login" method="post" action="/login"><h1>Log in</h1>
<p class="lead">Review what your agents want to send.</p>{}
<label for="user">User name</label>{}
<label for="password">Password</label>{}
<button class="primary">Log in</button></form>
<p class="hint">No login yet? Run <code>postern user add NAME</code> where Postern is installed.</p>
</main></body>)",
                       memory_order(view), brand(), message, user, password),
                  status);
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
