// HTML as the compact text that a person would see.
#pragma once

#include "connectors/mime/reader/html/pictures.hpp"
#include "connectors/mime/reader/text/visible.hpp"

namespace postern::mime {

// Takes UTF-8. A link is followed by its real target in angle brackets, a list item starts with
// "- " or its number, the cells of a row are parted by " | ", a quotation stands behind "> ", and
// struck-out text between two "~~".
// Throws Unreadable if the elements are nested too deep.
std::string html_to_text(std::string_view html, Notes& notes, Pictures* pictures = nullptr);

// The charset that a meta element names, or an empty string.
std::string html_charset(std::string_view bytes);

}  // namespace postern::mime
