// What the pages need of web/pages/responses.cpp, beyond web/pages.hpp.
#pragma once

#include <string_view>

#include "web/http.hpp"
#include "web/markup/html.hpp"

namespace postern::web {

Response html_response(Html document, int status);
// Of a file in web/assets/.
LocalUrl asset_url(std::string_view name);

}  // namespace postern::web
