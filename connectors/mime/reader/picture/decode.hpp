// An image file as pixels.
#pragma once

#include "connectors/mime/reader/bitmap/bitmap.hpp"
#include "connectors/mime/reader/text/visible.hpp"

namespace postern::mime {

// Of an animated GIF, the first frame. A large JPEG comes smaller, but never below kLongestSide.
// Throws Error, whose message is a note for the reader.
Bitmap decode_image(std::string_view bytes, Notes& notes);

// Which way up it is to be shown, from 1 to 8 as in Exif.
int orientation_of(std::string_view bytes);

}  // namespace postern::mime
