#include "gateway/base/log.hpp"

#include <cstdio>

#include "gateway/base/clock.hpp"
#include "policy/values/text.hpp"
#include "policy/values/unicode.hpp"

namespace postern {

void log(std::string_view line) {
  const auto text = cat(rfc3339(system_time()), ' ', reveal_invisible(line, ""), '\n');
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

}  // namespace postern
