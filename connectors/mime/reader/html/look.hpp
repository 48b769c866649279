// Whether a person would see an element's text.
#pragma once

#include <optional>

#include "connectors/mime/reader/html/css.hpp"

namespace postern::mime {

struct Colour {
  double red = 0, green = 0, blue = 0;  // 0 to 255.
  double alpha = 1;
};

// What an element passes on to its children, and how it is laid out itself.
struct Look {
  bool gone = false;  // Nothing inside it is seen, whatever its children say.
  bool visible = true;
  double font_size = 16;
  double opacity = 1;
  Colour colour;
  std::optional<Colour> background = Colour{255, 255, 255};  // Nothing if it is a picture.
  bool keeps_spaces = false;
  std::optional<bool> block;  // If its style says so. Not passed on.

  bool shows_text() const;
};

Look look_of(const GumboNode& element, const Look& parent, const StyleSheet& sheet);

}  // namespace postern::mime
