// The option --ca-file.
#pragma once

#include <string>

namespace postern::cli {

// The gateway may run in another folder, so a command reads the file itself. Throws Error unless
// it has a certificate in PEM form.
std::string read_certificates(const std::string& path);

}  // namespace postern::cli
