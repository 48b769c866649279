// postern-parser-office: the text of a stranger's Office, OpenDocument or Outlook file.
#include "connectors/mime/reader/office/archive.hpp"
#include "connectors/mime/reader/office/read.hpp"
#include "connectors/mime/reader/process/serve.hpp"
#include "connectors/mime/reader/text/charset.hpp"

int main() {
  using namespace postern::mime;
  load_charsets();
  office::load_archives();
  serve([](const wire::RequestHead& /*head*/, std::string_view /*id*/, std::string_view bytes) {
    return wire::encode(
        wire::AttachmentAnswer{.found = true, .content = office::read_document(bytes)});
  });
}
