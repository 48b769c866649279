// The difference between two pieces of prose.
#pragma once

#include <string_view>
#include <vector>

namespace postern {

// Text that both have, then what was taken out there, then what was put in.
struct Stretch {
  std::string_view kept, removed, added;
};

// The views are of the arguments. Where very much differs, the middle counts as replaced whole.
std::vector<Stretch> word_diff(std::string_view before, std::string_view after);

}  // namespace postern
