// What the owner is shown of a request to a service.
#pragma once

#include "gateway/features/http/call.hpp"
#include "web/views/views.hpp"

namespace postern {

// Fills in the content, the warnings and the button's words. `status` is 0 without a response.
void draw_http(const HttpCall& call, int status, web::CardView& card);

// Valid JSON, indented. Only white space changes, and escapes of visible characters are written
// out, so numbers keep their digits and a repeated key shows twice. Empty for anything else.
std::string laid_out_json(std::string_view text);

}  // namespace postern
