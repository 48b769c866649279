// Unions and intersections of sets of positions, walked newest first and never held in memory.
#pragma once

#include <functional>
#include <vector>

#include "gateway/features/mail/mirror/store/reader.hpp"

namespace postern::mirror {

Seek any_of(std::vector<Seek> sets);
// There must be at least one.
Seek all_of(std::vector<Seek> sets);
// Admits every position for so many calls, and only then makes the set. Where most mail belongs
// to a costly set, a page is full before that. Whoever uses this must check each hit.
Seek deferred(std::size_t calls, std::function<Seek()> make);

// At least the mail that names, on one of those sides, someone who matches the folded text.
Seek naming_anyone(Reader& reader, const std::string& part, const std::vector<Side>& sides);

}  // namespace postern::mirror
