// How much a warning on a card matters.
#pragma once

#include <string_view>

namespace postern {

enum class Severity { note, caution, danger };

inline std::string_view severity_name(Severity level) {
  return level == Severity::danger ? "danger" : level == Severity::caution ? "caution" : "note";
}

}  // namespace postern
