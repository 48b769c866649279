#include "connectors/mime/reader/bitmap/bitmap.hpp"

#include <turbojpeg.h>

#include <memory>
#include <stdexcept>

namespace postern::mime {

Picture picture_of(const Bitmap& bitmap) {
  constexpr int kQuality = 85;
  const std::unique_ptr<void, decltype(&tjDestroy)> encoder(tjInitCompress(), &tjDestroy);
  auto size = tjBufSize(bitmap.width, bitmap.height, TJSAMP_420);
  std::string jpeg(size, '\0');
  auto* into = reinterpret_cast<unsigned char*>(jpeg.data());
  if (tjCompress2(encoder.get(), bitmap.pixels.data(), bitmap.width, 0, bitmap.height, TJPF_RGBX,
                  &into, &size, TJSAMP_420, kQuality, TJFLAG_NOREALLOC) != 0) {
    throw std::runtime_error(tjGetErrorStr2(encoder.get()));
  }
  jpeg.resize(size);
  return {std::move(jpeg), bitmap.width, bitmap.height};
}

}  // namespace postern::mime
