// Formats that wrap a message's real content.
#pragma once

#include "connectors/mime/compose.hpp"

namespace postern::mime {

// What Outlook packs into winmail.dat. All but the files' bytes is UTF-8.
struct Winmail {
  std::string text, html;
  std::vector<File> files;
};

// Nothing if the bytes are not in that format. Of a damaged one, what comes before the damage.
std::optional<Winmail> unpack_winmail(std::string_view bytes);

// The MIME entity inside opaque S/MIME signed data. The signature is not checked.
std::optional<std::string> signed_content(std::string_view bytes);

}  // namespace postern::mime
