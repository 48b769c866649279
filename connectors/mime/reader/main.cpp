// postern-parser: reads strangers' mail for the gateway, in a process that can do nothing else.
#include "connectors/mime/reader/process/serve.hpp"
#include "connectors/mime/reader/read.hpp"
#include "connectors/mime/reader/syntax/part.hpp"
#include "connectors/mime/reader/text/charset.hpp"

namespace postern::mime {
namespace {

std::string answer(const wire::RequestHead& request, std::string_view id, std::string_view bytes) {
  const bool attachment =
      request.task == wire::Task::attachment || request.task == wire::Task::attachment_with_text;
  return attachment ? wire::encode(read_attachment(request, bytes, id))
                    : wire::encode(read_message(request, bytes));
}

}  // namespace
}  // namespace postern::mime

int main() {
  postern::mime::load_charsets();
  postern::mime::load_mime();
  postern::mime::serve(postern::mime::answer);
}
