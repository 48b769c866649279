#include "gateway/frontends/cli/certificates.hpp"

#include "gateway/base/files.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern::cli {

std::string read_certificates(const std::string& path) {
  auto pem = repair_utf8(read_file(path));
  if (pem.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    throw invalid(cat(path, " holds no certificate. --ca-file takes a file in PEM form."));
  }
  return pem;
}

}  // namespace postern::cli
