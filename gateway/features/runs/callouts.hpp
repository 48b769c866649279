// What the owner should notice about a changed file. Names tell only so much, so a file without a
// callout is not thereby harmless.
#pragma once

#include "gateway/features/runs/sandbox/changes.hpp"
#include "policy/values/severity.hpp"

namespace postern::sandbox {

struct Callout {
  Severity level;
  std::string_view label;    // Beside the file.
  std::string_view warning;  // At the top of the card, before the files' names.
  bool (*fits)(const Change&);
};

// Entries of one table, in which the worst come first.
std::vector<const Callout*> callouts_for(const Change& change);

}  // namespace postern::sandbox
