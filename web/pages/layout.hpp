// What surrounds the content of a session's pages.
#pragma once

#include <optional>
#include <string_view>

#include "web/http.hpp"
#include "web/markup/html.hpp"
#include "web/views/views.hpp"

namespace postern::web {

// A whole page. The title must hold no words of a mail: a browser keeps it in its history, and may
// sync that.
Response document(std::string_view title, const Html& body, int status);
Html brand();

// `main` is a whole <main id="main"> element. A page of no section is an error.
Response session_page(const Frame& frame, std::optional<Section> section, const Html& main,
                      int status);

// A form of the session, which posts to `target`.
Html post_form(const Frame& frame, const LocalUrl& target, std::string_view css_class,
               const Html& controls);

// For a page or a pane with nothing to show.
Html empty_state(std::string_view heading, std::string_view advice);

Response html_response(Html document, int status);
// Lets that page, unlike any other, register the service worker.
Response allowing_worker(Response page);
// Of a file in web/assets/.
LocalUrl asset_url(std::string_view name);

}  // namespace postern::web
