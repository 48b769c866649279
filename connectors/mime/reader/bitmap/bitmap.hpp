// Pixels, and the picture that an agent is given of them.
#pragma once

#include "connectors/mime/wire/picture.hpp"

namespace postern::mime {

struct Bitmap {
  Bitmap(int columns, int rows)
      : width(columns), height(rows), pixels(std::size_t{4} * columns * rows) {}

  int width, height;
  std::vector<unsigned char> pixels;  // Red, green, blue and alpha, row by row.
};

// Encodes it as JPEG, which has no alpha. It must be within kLongestSide.
Picture picture_of(const Bitmap& bitmap);

}  // namespace postern::mime
