// The difference between two pieces of prose.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

// What tells two texts apart. An agent wrote one of them, so the work is bounded whatever they are.
using Pieces = std::span<const std::string_view>;

// Cuts after each of those characters.
std::vector<std::string_view> pieces_of(std::string_view text, std::string_view ends);
// One mark for each piece: ' ' for one of both texts, '-' for one of `a` and '+' for one of `b`.
std::string edit_script(Pieces a, Pieces b);

// Text that both have, then what was taken out there, then what was put in.
struct Stretch {
  std::string_view kept, removed, added;
};

// The views are of the arguments. Where very much differs, the middle counts as replaced whole.
std::vector<Stretch> word_diff(std::string_view before, std::string_view after);

}  // namespace postern
