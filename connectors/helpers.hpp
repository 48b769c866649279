// Where the programs are that `postern` starts: the three parsers, and the two of the sandbox.
#pragma once

#include <unistd.h>
#include <array>
#include <climits>
#include "policy/values/text.hpp"

namespace postern {

// ../libexec/postern from this program's own folder, in a build as in an installation.
inline std::string helper_folder() {
  std::array<char, PATH_MAX> path{};
  const auto length = ::readlink("/proc/self/exe", path.data(), path.size());
  const std::string_view program(path.data(), length > 0 ? static_cast<std::size_t>(length) : 0);
  const auto bin = program.substr(0, program.rfind('/'));
  return cat(bin.substr(0, bin.rfind('/')), "/libexec/postern");
}

}  // namespace postern
