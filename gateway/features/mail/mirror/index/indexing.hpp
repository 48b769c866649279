// Changes the full-text index, inside the writer's transaction.
#pragma once

#include "gateway/features/mail/mirror/index/inversion.hpp"
#include "gateway/features/mail/mirror/index/segment.hpp"

namespace postern::mirror {

// As Inversion::each_posting() takes them.
void add_to_index(sql::Connection& db, Index index, const Inversion& terms,
                  std::span<const Position> positions);
// The index keeps no text, so it must be told again what it held. None of it stays behind.
void remove_from_index(sql::Connection& db, Index index, const Inversion& terms,
                       std::span<const Position> positions);
// Each addition is a segment, and a search looks into them all. This does a little of the merging,
// and is false if there was none to do.
bool merge_segments(sql::Connection& db, Index index, std::size_t most_leaves = 500);

}  // namespace postern::mirror
