// The numbers of Word's lists and clauses (ECMA-376 part 1, section 17.9). They are not stored with
// the text, though the text refers to them.
#pragma once

#include <array>

#include "connectors/mime/reader/office/package.hpp"

namespace postern::mime::office {

class WordLists {
 public:
  explicit WordLists(Node numbering);

  // Counts one more paragraph of that list and level, and gives what stands in front of it.
  std::string next_label(std::string_view list, int level);

 private:
  static constexpr int kLevels = 9;
  struct List {
    Node instance;
    bool begun = false;
  };
  struct Definition {
    Node abstract;
    std::array<std::optional<int>, kLevels> counts;
  };
  std::map<std::string_view, List> lists_;
  std::map<std::string_view, Definition> definitions_;
};

inline std::string_view word_value(Node parent, const char* child) {
  return value_of(parent.child(child), "w:val");
}

}  // namespace postern::mime::office
