// Takes the files back out of a mail that compose() has made, for a server that wants them apart.
// It reads no other mail.
#pragma once

#include "connectors/mime/compose.hpp"

namespace postern::mime {

struct Detached {
  std::string message;  // Without the files.
  std::vector<File> files;
};

Detached detach_files(std::string_view composed);

}  // namespace postern::mime
