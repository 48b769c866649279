// The requests come from the gateway, and the messages in them from strangers.
#include "connectors/mime/reader/process/serve.hpp"

#include <malloc.h>
#include <unistd.h>

namespace postern::mime {
namespace {

bool read_all(char* into, std::size_t size) {
  while (size > 0) {
    const auto got = read(STDIN_FILENO, into, size);
    if (got <= 0) return false;
    into += got;
    size -= static_cast<std::size_t>(got);
  }
  return true;
}

bool write_all(int stream, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = write(stream, bytes.data(), bytes.size());
    if (written <= 0) return false;
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

bool answer_one(Answerer answer) {
  wire::RequestHead head;
  if (!read_all(reinterpret_cast<char*>(&head), sizeof head)) return false;
  std::string bytes(head.id_size + head.message_size, '\0');
  if (!read_all(bytes.data(), bytes.size())) return false;
  const std::string_view view = bytes;
  return write_all(STDOUT_FILENO,
                   answer(head, view.substr(0, head.id_size), view.substr(head.id_size)));
}

}  // namespace

void serve(Answerer answer, const char* readable_folder) {
  // With a fixed threshold, the memory of a large message goes back to the system.
  mallopt(M_MMAP_THRESHOLD, 512 << 10);
  mallopt(M_TRIM_THRESHOLD, 1 << 20);
  // It leaves by _exit: the libraries' exit handlers need calls that are now refused.
  try {
    confine(readable_folder);
    if (!write_all(STDOUT_FILENO, wire::kReady)) _exit(1);
    while (answer_one(answer)) continue;
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, cat(error.what(), '\n'));
    _exit(1);
  }
  _exit(0);
}

}  // namespace postern::mime
