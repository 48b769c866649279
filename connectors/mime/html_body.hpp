#pragma once

#include <string_view>

namespace postern::mime {

// Asked for as an attachment, this id gives the bytes of the message's HTML, in UTF-8.
constexpr std::string_view kHtmlBody = "html";

}  // namespace postern::mime
