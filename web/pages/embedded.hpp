// The files of web/assets/, which cmake/embed.cmake compiles into the program.
#pragma once

#include <span>
#include <string_view>

namespace postern::web {

struct EmbeddedFile {
  std::string_view name;
  std::string_view path;  // Holds a hash of the bytes, so a browser may keep it for ever.
  std::string_view bytes;
};

std::span<const EmbeddedFile> embedded_files();

}  // namespace postern::web
