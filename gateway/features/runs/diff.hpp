// What the card of changed files shows: the lines that differ, and what to notice.
#pragma once

#include "gateway/features/runs/sandbox/changes.hpp"
#include "web/views/diff.hpp"

namespace postern::sandbox {

// Every line that differs, with three unchanged ones around it. Where finding the fewest would take
// long, more are shown as changed.
std::vector<web::DiffLine> diff_lines(std::string_view before, std::string_view after);

// What the owner should notice about a changed file. Names tell only so much, so a file without a
// callout is not thereby harmless.
struct Callout {
  Severity level;
  std::string_view label;    // Beside the file.
  std::string_view warning;  // At the top of the card, before the files' names.
  bool (*fits)(const Change&);
};

// Entries of one table, in which the worst come first.
std::vector<const Callout*> callouts_for(const Change& change);

}  // namespace postern::sandbox
