// OpenPGP's ASCII armour (RFC 9580 sections 6.2 and 7) in the text of a mail.
#pragma once

#include <string>
#include <string_view>

namespace postern::mime {

struct Unarmoured {
  std::string text;
  bool encrypted = false;     // An encrypted block was left out.
  bool clear_signed = false;  // A signed text lost its armour and dash escapes.
  bool partly = false;        // It is not the whole text, so it stands between two marks.
};

// Takes "\n" line ends. A block that is not well formed stays as it is.
Unarmoured remove_armour(std::string text);

}  // namespace postern::mime
