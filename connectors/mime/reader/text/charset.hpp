// Bytes to UTF-8, by the charset that a sender meant rather than the one it named.
#pragma once

#include <string>
#include <string_view>

namespace postern::mime {

// Loads every converter. iconv reads them from files, so this comes before confinement.
void load_charsets();

// Always valid UTF-8. The label may be wrong. If it is empty, unknown or ASCII, uchardet decides.
// Valid UTF-8 that is labelled so stays exactly as it is.
std::string to_utf8(std::string_view bytes, std::string_view label);

}  // namespace postern::mime
