// The files that a run changed, read back from the bytes that would be written.
#pragma once

#include <string>
#include <vector>
#include "web/views/views.hpp"

namespace postern::web {

struct DiffLine {
  char mark = ' ';         // '+' for an added line, '-' for a removed one.
  std::size_t number = 0;  // In the new file; for a removed line, in the old one.
  std::string text;
  bool after_gap = false;  // Unchanged lines before it are not shown.
  bool unended = false;    // It is the last, and has no line break.
};

struct DiffFile {
  std::string path;
  std::string change;                 // "new", "changed", "deleted" or "left out".
  std::vector<std::string> callouts;  // A few words each, such as "runs by itself".
  std::vector<std::string> notes;     // Sentences on what the lines cannot show.
  std::vector<DiffLine> lines;
};

struct DiffCard {
  std::string folder;
  std::vector<DiffFile> files;
};

Html diff_list(const std::vector<DiffFile>& files);
Html content_of(const Frame& frame, const CardView& view, const DiffCard& content);

}  // namespace postern::web
