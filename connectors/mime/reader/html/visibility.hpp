// Whether a person would see an element's text, and the styles that change its meaning.
#pragma once

#include "connectors/mime/reader/html/baseline.hpp"
#include "connectors/mime/reader/html/css.hpp"
#include "connectors/mime/reader/html/list.hpp"
#include "connectors/mime/reader/html/values.hpp"

namespace postern::mime {

// What an element passes on to its children, and how it is laid out itself.
struct Look {
  bool gone = false;  // Nothing inside it is seen, whatever its children say.
  bool visible = true;
  double font_size = 16;
  double opacity = 1;
  Colour colour;
  std::optional<Colour> background = Colour{255, 255, 255};  // Nothing if it is a picture.
  bool keeps_spaces = false;
  bool struck = false;
  Baseline baseline = Baseline::normal;
  ListStyle list_style = ListStyle::bullet;
  bool flat = false;                    // Its own box has no area. Not passed on.
  std::optional<bool> block;            // If its style says so. Not passed on.
  std::optional<double> width, height;  // Likewise.

  bool shows_text() const;
};

Look look_of(const GumboNode& element, const Look& parent, const StyleSheet& sheet);

// Whether a style attribute leaves text in view and its meaning alone, however it is nested with
// others that do.
bool only_adorns(std::string_view style);

}  // namespace postern::mime
