// postern-parser-pdf: the text of a stranger's PDF, and its scanned pages. It is a program of its
// own because poppler and its libraries would double the size of every worker.
#include <iconv.h>
#include <poppler-document.h>
#include <poppler-page-renderer.h>
#include <poppler-page.h>

#include <memory>

#include "connectors/mime/reader/bitmap/bitmap.hpp"
#include "connectors/mime/reader/process/serve.hpp"
#include "connectors/mime/reader/text/visible.hpp"

namespace postern::mime {
namespace {

// The tables for East Asian fonts, from the optional package poppler-data.
constexpr const char* kPopplerData = "/usr/share/poppler";
constexpr std::string_view kEmptyDocument =
    "%PDF-1.4\n1 0 obj\n<</Type/Catalog/Pages 2 0 R>>\nendobj\n"
    "2 0 obj\n<</Type/Pages/Kids[3 0 R]/Count 1>>\nendobj\n"
    "3 0 obj\n<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>\nendobj\n"
    "trailer\n<</Root 1 0 R>>\n%%EOF\n";

std::unique_ptr<poppler::document> load(std::string_view bytes) {
  return std::unique_ptr<poppler::document>(
      poppler::document::load_from_raw_data(bytes.data(), static_cast<int>(bytes.size())));
}

// The layout keeps a table's rows together. Two spaces are enough to part its columns.
void append_compact(std::string& out, std::string_view page) {
  for (const auto line : split(page, '\n')) {
    for (const char c : trim(line)) {
      if (c != ' ' || !out.ends_with("  ")) out += c;
    }
    if (!out.empty() && !out.ends_with("\n\n")) out += '\n';
  }
}

std::string text_on(const poppler::page& page, Notes& notes) {
  const auto utf8 = page.text().to_utf8();
  return visible_text({utf8.data(), utf8.size()}, notes);
}

std::optional<std::string> text_of(std::string_view bytes, Notes& notes) {
  const auto document = load(bytes);
  if (!document || document->is_locked()) {
    notes.add(document ? "The PDF needs a password, so it has no text here."
                       : "The PDF is damaged, so it has no text here.");
    return std::nullopt;
  }
  std::string text;
  Strings bare;  // The pages without text.
  for (int i = 0; i < std::min(document->pages(), kMostPages); ++i) {
    const std::unique_ptr<poppler::page> page(document->create_page(i));
    if (!page) continue;
    const auto words = text_on(*page, notes);
    if (trim(words).empty()) bare.push_back(cat(i + 1));
    append_compact(text, words);
  }
  if (document->pages() > kMostPages) {
    notes.add(cat("Only the first ", kMostPages, " of ", document->pages(), " pages were read."));
  }
  cut_long_text(text, notes);
  if (text.empty()) {
    notes.add("The PDF holds no text. It may be a scan.");
  } else if (!bare.empty()) {
    notes.add(cat("Of its ", document->pages(),
                  " pages, these hold no text and may be scans: ", join(bare, ", "), '.'));
  }
  return std::string(trim(text));
}

std::optional<Bitmap> render(const poppler::page& page) {
  constexpr double kPointsPerInch = 72;
  const auto box = page.page_rect();
  const double longest = std::max(box.width(), box.height());
  if (!(longest >= 1)) return std::nullopt;
  // Just below the limit, since poppler rounds up.
  const double resolution = kPointsPerInch * (kLongestSide - 0.25) / longest;
  poppler::page_renderer renderer;
  renderer.set_render_hint(poppler::page_renderer::antialiasing);
  renderer.set_image_format(poppler::image::format_rgb24);
  const auto image = renderer.render_page(&page, resolution, resolution);
  if (!image.is_valid() || std::max(image.width(), image.height()) > kLongestSide)
    return std::nullopt;
  Bitmap bitmap(image.width(), image.height());
  auto* into = bitmap.pixels.data();
  for (std::ptrdiff_t y = 0; y < image.height(); ++y) {
    const char* from = image.const_data() + y * image.bytes_per_row();
    for (int x = 0; x < image.width(); ++x, from += 3, into += 4) std::copy_n(from, 3, into);
  }
  return bitmap;
}

// A page with text is never drawn: its text can be masked, and no font can be opened here.
Picture scanned_page(std::string_view bytes, std::int64_t number) {
  const auto document = load(bytes);
  if (!document || document->is_locked())
    return {.notes = {"The PDF cannot be opened, so it has no picture here."}};
  const int pages = document->pages();
  const auto none = [&](const std::string& why) { return Picture{.pages = pages, .notes = {why}}; };
  if (number < 1 || number > std::min(pages, kMostPages))
    return none(cat("There is no page ", number, ". The PDF has ", counted(pages, "page"), '.'));
  const std::unique_ptr<poppler::page> page(document->create_page(static_cast<int>(number) - 1));
  if (Notes unused; page && !trim(text_on(*page, unused)).empty())
    return none(cat("Page ", number, " has text, so it is given as text and not as a picture."));
  const auto bitmap = page ? render(*page) : std::nullopt;
  if (!bitmap) return none(cat("Page ", number, " is damaged, so it has no picture here."));
  auto picture = picture_of(*bitmap);
  picture.page = static_cast<int>(number);
  picture.pages = pages;
  return picture;
}

std::string answer(const wire::RequestHead& head, std::string_view id, std::string_view bytes) {
  if (head.task == wire::Task::pdf_page)
    return wire::encode(scanned_page(bytes, parse_integer(id).value_or(1)));
  Notes notes;
  wire::AttachmentAnswer result{.found = true};
  result.content.text = text_of(bytes, notes);
  result.content.notes = notes.all();
  return wire::encode(result);
}

}  // namespace
}  // namespace postern::mime

int main() {
  // While a converter and a document stay open, iconv and poppler keep what they have read from
  // their files. After confinement they could not read it again.
  [[maybe_unused]] const auto converters = {
      iconv_open("UTF-16", "UTF-8"), iconv_open("UTF-16LE", "UTF-8"),
      iconv_open("UTF-8", "UTF-16LE"), iconv_open("UTF-16BE", "UTF-8"),
      iconv_open("UTF-8", "UTF-16BE")};
  [[maybe_unused]] const auto kept_open = postern::mime::load(postern::mime::kEmptyDocument);
  postern::mime::serve(postern::mime::answer, postern::mime::kPopplerData);
}
