// The file is a stranger's. A few bytes can declare a huge picture, so each decoder reads the
// dimensions first.
#include "connectors/mime/reader/picture/decode.hpp"

#include <libexif/exif-data.h>
#include <png.h>
#include <stb/stb_image.h>
#include <turbojpeg.h>
#include <webp/decode.h>

#include <memory>
#include <span>

#include "policy/values/result.hpp"

namespace postern::mime {
namespace {

constexpr std::int64_t kMostPixels = 64'000'000;

using Bytes = std::span<const unsigned char>;

void require_sound(bool sound) {
  if (!sound)
    throw invalid(
        "The picture is damaged or of an unusual kind, so it cannot be shown. Ask the sender for "
        "another copy.");
}

void require_size(std::int64_t width, std::int64_t height) {
  require_sound(width > 0 && height > 0);
  if (width <= kMostPixels / height) return;
  throw Error(Code::too_large,
              cat("The picture has ", width, " by ", height, " pixels, and at most ",
                  kMostPixels / 1'000'000, " million are read. Ask the sender for a smaller one."));
}

Bitmap decode_jpeg(Bytes bytes, Notes& notes) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), &tjDestroy);
  const auto passed = [&](int result) {
    return result == 0 || tjGetErrorCode(decoder.get()) == TJERR_WARNING;
  };
  int width = 0, height = 0, sampling = 0, space = 0;
  // It reports an unusual sampling as an error, and decodes such a file all the same.
  tjDecompressHeader3(decoder.get(), bytes.data(), bytes.size(), &width, &height, &sampling,
                      &space);
  require_size(width, height);
  int divisor = 1;
  while (divisor < 8 && std::max(width, height) / (2 * divisor) >= kLongestSide) divisor *= 2;
  Bitmap bitmap((width + divisor - 1) / divisor, (height + divisor - 1) / divisor);
  const bool inks = space == TJCS_CMYK || space == TJCS_YCCK;
  const int result =
      tjDecompress2(decoder.get(), bytes.data(), bytes.size(), bitmap.pixels.data(), bitmap.width,
                    0, bitmap.height, inks ? TJPF_CMYK : TJPF_RGBA, TJFLAG_LIMITSCANS);
  require_sound(passed(result));
  if (result != 0) notes.add("The picture is damaged, so part of it may be missing.");
  // As Adobe's programs write them, 255 stands for no ink.
  for (std::size_t at = 0; inks && at < bitmap.pixels.size(); at += 4) {
    auto* pixel = &bitmap.pixels[at];
    for (int i = 0; i < 3; ++i) pixel[i] = static_cast<unsigned char>(pixel[i] * pixel[3] / 255);
    pixel[3] = 255;
  }
  return bitmap;
}

Bitmap decode_png(Bytes bytes) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> guard(&image, &png_image_free);
  require_sound(png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) != 0);
  require_size(image.width, image.height);
  Bitmap bitmap(static_cast<int>(image.width), static_cast<int>(image.height));
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  require_sound(png_image_finish_read(&image, nullptr, bitmap.pixels.data(), 0, nullptr) != 0);
  return bitmap;
}

Bitmap decode_gif(Bytes bytes) {
  const auto size = static_cast<int>(bytes.size());
  int width = 0, height = 0;
  require_sound(stbi_info_from_memory(bytes.data(), size, &width, &height, nullptr) != 0);
  require_size(width, height);
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(bytes.data(), size, &width, &height, nullptr, 4), &stbi_image_free);
  require_sound(pixels != nullptr);
  Bitmap bitmap(width, height);
  std::copy_n(pixels.get(), bitmap.pixels.size(), bitmap.pixels.data());
  return bitmap;
}

Bitmap decode_webp(Bytes bytes) {
  int width = 0, height = 0;
  require_sound(WebPGetInfo(bytes.data(), bytes.size(), &width, &height) != 0);
  require_size(width, height);
  Bitmap bitmap(width, height);
  require_sound(WebPDecodeRGBAInto(bytes.data(), bytes.size(), bitmap.pixels.data(),
                                   bitmap.pixels.size(), 4 * width) != nullptr);
  return bitmap;
}

Bytes unsigned_bytes(std::string_view bytes) {
  return {reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()};
}

}  // namespace

Bitmap decode_image(std::string_view bytes, Notes& notes) {
  switch (format_of(bytes)) {
    case FileFormat::jpeg:
      return decode_jpeg(unsigned_bytes(bytes), notes);
    case FileFormat::png:
      return decode_png(unsigned_bytes(bytes));
    case FileFormat::gif:
      return decode_gif(unsigned_bytes(bytes));
    case FileFormat::webp:
      return decode_webp(unsigned_bytes(bytes));
    default:
      throw invalid(
          "Postern shows JPEG, PNG, GIF and WebP pictures, but not HEIC, AVIF or TIFF. Ask the "
          "sender for a JPEG or PDF file.");
  }
}

int orientation_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  // libexif finds its data in a JPEG. The others have it in a chunk, which may lack the signature.
  std::string chunk;
  if (const auto format = format_of(bytes); format != FileFormat::jpeg) {
    const bool png = format == FileFormat::png;
    const auto at = png ? bytes.find("eXIf") : bytes.rfind("EXIF");
    if (at == npos || at + 8 > bytes.size()) return 1;
    const auto data = bytes.substr(at + (png ? 4 : 8), 0xFFFF);
    chunk = cat(data.starts_with("Exif") ? ""sv : "Exif\0\0"sv, data);
    bytes = chunk;
  }
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(unsigned_bytes(bytes).data(), static_cast<unsigned>(bytes.size())),
      &exif_data_unref);
  const auto* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return 1;
  const int value = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return value >= 1 && value <= 8 ? value : 1;
}

}  // namespace postern::mime
