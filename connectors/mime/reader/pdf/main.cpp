// postern-parser-pdf: the text of a stranger's PDF. It is a program of its own because poppler and
// its libraries would double the size of every worker.
#include <iconv.h>
#include <poppler-document.h>
#include <poppler-page.h>

#include <memory>

#include "connectors/mime/reader/process/serve.hpp"
#include "connectors/mime/reader/text/visible.hpp"

namespace postern::mime {
namespace {

constexpr int kMostPages = 500;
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

std::optional<std::string> text_of(std::string_view bytes, Notes& notes) {
  const auto document = load(bytes);
  if (!document || document->is_locked()) {
    notes.add(document ? "The PDF needs a password, so it has no text here."
                       : "The PDF is damaged, so it has no text here.");
    return std::nullopt;
  }
  std::string text;
  for (int i = 0; i < std::min(document->pages(), kMostPages); ++i) {
    const std::unique_ptr<poppler::page> page(document->create_page(i));
    if (!page) continue;
    const auto utf8 = page->text().to_utf8();
    append_compact(text, visible_text({utf8.data(), utf8.size()}, notes));
  }
  if (document->pages() > kMostPages) {
    notes.add(cat("Only the first ", kMostPages, " of ", document->pages(), " pages were read."));
  }
  cut_long_text(text, notes);
  if (text.empty()) notes.add("The PDF holds no text. It may be a scan.");
  return std::string(trim(text));
}

std::string answer(const wire::RequestHead& /*head*/, std::string_view /*id*/,
                   std::string_view bytes) {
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
