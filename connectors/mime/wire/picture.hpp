// What kind of file an attachment is, and the picture that a worker makes of one.
#pragma once

#include "policy/values/text.hpp"

namespace postern::mime {

constexpr int kLongestSide = 1568;  // In pixels. Models scale down whatever is larger.
constexpr int kMostPages = 500;     // That are read of a PDF.

enum class FileFormat { other, zip, compound, pdf, jpeg, png, gif, webp, heif, tiff };
// By its first bytes, since senders label many files application/octet-stream.
FileFormat format_of(std::string_view bytes);
inline bool is_image(FileFormat format) { return format >= FileFormat::jpeg; }

struct Picture {
  std::string jpeg;  // Encoded anew from the pixels. Empty if there is no picture.
  int width = 0, height = 0;
  int page = 0, pages = 0;  // Of a PDF, counted from 1.
  Strings notes;
};

namespace wire {
// As for the answers in wire.hpp.
std::string encode(const Picture& picture);
std::optional<Picture> decode_picture(std::string_view bytes);
}  // namespace wire

}  // namespace postern::mime
