// This runs beside the keys, on a stranger's file and on bytes from a worker that has read one.
#include "connectors/mime/wire/picture.hpp"

#include "connectors/mime/wire/streams.hpp"

namespace postern::mime {
namespace {

template <class Stream, class Value>
void pass_picture(Stream& stream, Value& picture) {
  stream.bounded(picture.width, 0, kLongestSide);
  stream.bounded(picture.height, 0, kLongestSide);
  stream.bounded(picture.page, 0, kMostPages);
  stream.bounded(picture.pages, 0, INT32_MAX);
  stream.list(picture.notes, [&](auto& note) { stream.line(note); });
  stream.bytes(picture.jpeg);
}

}  // namespace

FileFormat format_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  const auto has = [&](std::size_t at, std::string_view mark) {
    return bytes.size() >= at && bytes.substr(at).starts_with(mark);
  };
  if (has(0, "PK\3\4")) return FileFormat::zip;
  if (has(0, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")) return FileFormat::compound;
  if (has(0, "\xFF\xD8\xFF")) return FileFormat::jpeg;
  if (has(0, "\x89PNG\r\n\x1A\n")) return FileFormat::png;
  if (has(0, "GIF87a") || has(0, "GIF89a")) return FileFormat::gif;
  if (has(0, "RIFF") && has(8, "WEBP")) return FileFormat::webp;
  if (has(4, "ftyphei") || has(4, "ftypmif1") || has(4, "ftypavif")) return FileFormat::heif;
  if (has(0, "II*\0"sv) || has(0, "MM\0*"sv)) return FileFormat::tiff;
  // The standard's implementation notes let the mark stand anywhere in the first 1,024 bytes.
  return bytes.substr(0, 1024).find("%PDF-") != npos ? FileFormat::pdf : FileFormat::other;
}

std::string wire::encode(const Picture& picture) {
  Writer writer;
  pass_picture(writer, picture);
  return writer.finish();
}

std::optional<Picture> wire::decode_picture(std::string_view bytes) {
  Reader reader(bytes);
  Picture picture;
  pass_picture(reader, picture);
  const bool plausible = picture.jpeg.empty() || format_of(picture.jpeg) == FileFormat::jpeg;
  if (!reader.finished() || !plausible) return std::nullopt;
  return picture;
}

}  // namespace postern::mime
