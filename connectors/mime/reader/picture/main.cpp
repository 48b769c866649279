// postern-parser-picture: a stranger's photo, upright and small. Only its pixels are passed on, so
// the place and the camera that its metadata name stay behind.
#include <stb/stb_image_resize.h>

#include "connectors/mime/reader/picture/decode.hpp"
#include "connectors/mime/reader/process/serve.hpp"

namespace postern::mime {
namespace {

// As on a mail program's white page, so that nothing transparent comes to light.
void flatten(Bitmap& bitmap) {
  auto* const end = bitmap.pixels.data() + bitmap.pixels.size();
  for (auto* pixel = bitmap.pixels.data(); pixel != end; pixel += 4) {
    for (int i = 0; pixel[3] != 255 && i < 3; ++i)
      pixel[i] = static_cast<unsigned char>(255 - (255 - pixel[i]) * pixel[3] / 255);
  }
}

Bitmap shrunk(Bitmap from) {
  const int longest = std::max(from.width, from.height);
  if (longest <= kLongestSide) return from;
  const auto scaled = [&](std::int64_t side) {
    return std::max(1, static_cast<int>((side * kLongestSide + longest / 2) / longest));
  };
  Bitmap to(scaled(from.width), scaled(from.height));
  if (stbir_resize_uint8(from.pixels.data(), from.width, from.height, 0, to.pixels.data(), to.width,
                         to.height, 0, 4) == 0) {
    throw std::bad_alloc();
  }
  return to;
}

// Exif 2.32, section 4.6.4: from 5 on, rows and columns change places.
Bitmap upright(Bitmap from, int orientation) {
  if (orientation == 1) return from;
  const bool swapped = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Bitmap to(swapped ? from.height : from.width, swapped ? from.width : from.height);
  auto* into = to.pixels.data();
  for (int y = 0; y < to.height; ++y) {
    for (int x = 0; x < to.width; ++x) {
      const int column = swapped ? y : x, row = swapped ? x : y;
      const int index = (from_bottom ? from.height - 1 - row : row) * from.width +
                        (from_right ? from.width - 1 - column : column);
      into = std::copy_n(&from.pixels[std::size_t{4} * index], 4, into);
    }
  }
  return to;
}

std::string answer(const wire::RequestHead& /*head*/, std::string_view /*id*/,
                   std::string_view bytes) {
  try {
    Notes notes;
    auto bitmap = decode_image(bytes, notes);
    flatten(bitmap);
    auto picture = picture_of(upright(shrunk(std::move(bitmap)), orientation_of(bytes)));
    picture.notes = notes.all();
    return wire::encode(picture);
  } catch (const Error& error) {
    return wire::encode(Picture{.notes = {error.message()}});
  }
}

}  // namespace
}  // namespace postern::mime

int main() { postern::mime::serve(postern::mime::answer); }
