// The main loop of a worker.
#pragma once

#include "connectors/mime/wire/wire.hpp"

namespace postern::mime {

// Gives the encoded answer to one request.
using Answerer = std::string (*)(const wire::RequestHead& head, std::string_view id,
                                 std::string_view message);

// Confines the process, then answers requests from standard input until that ends.
[[noreturn]] void serve(Answerer answer, const char* readable_folder = nullptr);

// Throws Error if the kernel refuses. Afterwards no file can be opened, with one exception: where
// the kernel has Landlock to draw the line, the files below `readable_folder` can be read.
void confine(const char* readable_folder = nullptr);

}  // namespace postern::mime
