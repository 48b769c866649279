// The colours of DrawingML (ECMA-376 part 1, section 20.1), which the three Office formats share.
#pragma once

#include "connectors/mime/reader/office/package.hpp"
#include "connectors/mime/reader/office/transcript.hpp"

namespace postern::mime::office {

class Theme {
 public:
  // Either may be null. `map` says which of the theme's colours "bg1", "tx1" and the like stand
  // for.
  explicit Theme(Node theme, Node map = {})
      : scheme_(theme.child("a:themeElements").child("a:clrScheme")), map_(map) {}

  // Such as "lt1" or "accent2".
  std::optional<Rgb> named(std::string_view name) const;
  // Of the colour element inside that one.
  std::optional<Rgb> colour_in(Node parent) const;
  // Puts the fill that these properties name behind the text. False if they name none.
  bool apply_fill(Node properties, Format& format) const;

 private:
  Node scheme_, map_;
};

// Whether the properties name no fill, or one that can hardly be seen.
bool is_transparent(Node properties);

}  // namespace postern::mime::office
