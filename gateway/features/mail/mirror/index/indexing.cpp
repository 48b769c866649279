#include "gateway/features/mail/mirror/index/indexing.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <queue>

namespace postern::mirror {
namespace {

// A segment is merged with the smaller ones unless it is so many times as large as they all are.
constexpr std::int64_t kLevelRatio = 3;
constexpr std::size_t kMostMerged = 64;

Segment extent_of(std::span<const Position> positions) {
  Segment extent;
  for (const Position position : positions) {
    if (position != kNowhere) extent.add({.newest = position, .oldest = position, .messages = 1});
  }
  return extent;
}

// Gives the smallest segments a target, if they are worth merging.
void plan_merge(sql::Connection& db, Index index, std::vector<Segment>& segments) {
  std::ranges::stable_sort(segments, {}, &Segment::messages);
  std::size_t count = 0;
  std::int64_t smaller = 0;
  for (std::size_t i = 0; i < std::min(segments.size(), kMostMerged); ++i) {
    if (segments[i].messages <= kLevelRatio * smaller) count = i + 1;
    smaller += segments[i].messages;
  }
  if (count == 0) return;
  const auto sources = std::span(segments).first(count);
  Segment target;
  for (const auto& source : sources) target.add(source);
  add_segment(db, index, target);
  for (auto& source : sources) {
    source.target = target.id;
    db.run("UPDATE segments SET target = ? WHERE id = ?", target.id, source.id);
  }
  segments.push_back(target);
}

// Moves the first postings of the sources to the end of the target.
void merge_step(std::deque<SegmentCursor>& sources, SegmentWriter& target,
                std::size_t most_leaves) {
  const auto is_later = [](const SegmentCursor* a, const SegmentCursor* b) {
    return b->current()->precedes(*a->current());
  };
  std::priority_queue<SegmentCursor*, std::vector<SegmentCursor*>, decltype(is_later)> queue;
  for (auto& source : sources) {
    if (source.seek("") != nullptr) queue.push(&source);
  }
  while (!queue.empty() && target.leaves_written() < most_leaves) {
    SegmentCursor* source = queue.top();
    queue.pop();
    do {
      target.add(*source->current());
    } while (source->next() != nullptr && !queue.empty() && !is_later(source, queue.top()) &&
             target.leaves_written() < most_leaves);
    if (source->current() != nullptr) queue.push(source);
  }
  target.flush();
  for (auto& source : sources) source.erase_passed();
}

}  // namespace

void add_to_index(sql::Connection& db, Index index, const Inversion& terms,
                  std::span<const Position> positions) {
  auto segment = extent_of(positions);
  if (segment.messages == 0) return;
  add_segment(db, index, segment);
  SegmentWriter writer(db, segment);
  terms.each_posting(positions, [&](const Posting& posting) { writer.add(posting); });
  writer.flush();
}

void remove_from_index(sql::Connection& db, Index index, const Inversion& terms,
                       std::span<const Position> positions) {
  const boost::unordered_flat_set<Position> removed(positions.begin(), positions.end());
  for (const auto& segment : segments_of(db, index)) {
    const auto lies_in = [&](Position it) { return it <= segment.newest && it >= segment.oldest; };
    if (std::ranges::none_of(positions, lies_in)) continue;
    SegmentCursor cursor(db, segment);
    terms.each_posting(positions, [&](const Posting& posting) {
      const Posting* found =
          lies_in(posting.position) ? cursor.seek(posting.term, posting.position) : nullptr;
      if (found != nullptr && !posting.precedes(*found))
        cursor.erase_in_leaf([&](const Posting& each) { return removed.contains(each.position); });
    });
  }
}

bool merge_segments(sql::Connection& db, Index index, std::size_t most_leaves) {
  auto segments = segments_of(db, index);
  if (std::ranges::none_of(segments, &Segment::target)) plan_merge(db, index, segments);
  std::deque<SegmentCursor> sources;
  auto target = segments.end();
  for (const auto& segment : segments) {
    if (segment.target == 0) continue;
    sources.emplace_back(db, segment);
    target = std::ranges::find(segments, segment.target, &Segment::id);
  }
  if (sources.empty()) return false;
  if (target == segments.end()) throw Damaged();
  SegmentWriter writer(db, *target);
  merge_step(sources, writer, most_leaves);
  return true;
}

}  // namespace postern::mirror
