// What tells two texts apart. An agent wrote one of them, so the work is bounded whatever they are.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

using Pieces = std::span<const std::string_view>;

// Cuts after each of those characters.
std::vector<std::string_view> pieces_of(std::string_view text, std::string_view ends);
// One mark for each piece: ' ' for one of both texts, '-' for one of `a` and '+' for one of `b`.
std::string edit_script(Pieces a, Pieces b);

}  // namespace postern
