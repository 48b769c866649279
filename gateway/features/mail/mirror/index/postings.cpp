#include "gateway/features/mail/mirror/index/postings.hpp"

namespace postern::mirror {
namespace {

// Of a prefix's many terms, few have a place on the first page.
constexpr std::size_t kFirstPortionOfPrefix = 2;
constexpr std::size_t kFirstPortion = 32;
constexpr std::size_t kLargestPortion = 2048;

}  // namespace

// The cursor stands at the first of them.
void Postings::Run::read(SegmentCursor& cursor) {
  const auto is_own = [&](const Posting* it) { return it != nullptr && it->term == term; };
  if (is_own(cursor.current())) ahead.reserve(portion);
  for (const auto* it = cursor.current(); is_own(it) && ahead.size() < portion; it = cursor.next())
    ahead.emplace_back(it->position, it->spots);
  std::ranges::reverse(ahead);
  portion = is_own(cursor.current()) ? std::min(portion * 4, kLargestPortion) : 0;
}

void Postings::open(const Segment& segment, Position at_most) {
  SegmentCursor cursor(*db_, segment);
  const auto add_run = [&](const std::string& term, std::size_t portion) {
    cursor.seek(term, at_most);
    heap_.emplace_back(Run{&segment, term, portion}).read(cursor);
    push_last();
  };
  for (const auto& term : word_.terms) add_run(term, kFirstPortion);
  if (word_.prefix.empty()) return;
  for (const auto* it = cursor.seek(word_.prefix);
       it != nullptr && it->term.starts_with(word_.prefix);) {
    const std::string term(it->term);
    add_run(term, kFirstPortionOfPrefix);
    it = cursor.seek(term, kNowhere);
  }
}

// Makes the last run part of the heap, unless it is spent.
void Postings::push_last() {
  if (heap_.back().ahead.empty()) return heap_.pop_back();
  if (heap_.size() > 1) std::ranges::push_heap(heap_, {}, &Run::position);
}

void Postings::advance(Run& run, Position at_most) {
  while (!run.ahead.empty() && run.position() > at_most) run.ahead.pop_back();
  if (!run.ahead.empty() || run.portion == 0) return;
  SegmentCursor cursor(*db_, *run.segment);
  cursor.seek(run.term, at_most);
  run.read(cursor);
}

Position Postings::seek(Position at_most) {
  const auto newest = [&] { return heap_.empty() ? kNowhere : heap_.front().position(); };
  while (!heap_.empty() && newest() > at_most) {
    if (heap_.size() > 1) std::ranges::pop_heap(heap_, {}, &Run::position);
    advance(heap_.back(), at_most);
    push_last();
  }
  for (; !unopened_.empty() && unopened_.front().newest >= newest();
       unopened_ = unopened_.subspan(1)) {
    if (unopened_.front().oldest <= at_most) open(unopened_.front(), at_most);
  }
  return newest();
}

// The runs that stand at the newest position are the top of the heap.
void Postings::add_spots(std::size_t node, std::vector<Spot>& spots) const {
  if (node >= heap_.size() || heap_[node].position() != heap_.front().position()) return;
  Spot spot = 0;
  for (std::string_view steps = heap_[node].ahead.back().second; !steps.empty();)
    spots.push_back(spot += take_varint(steps));
  add_spots(2 * node + 1, spots);
  add_spots(2 * node + 2, spots);
}

void Postings::read_spots(std::vector<Spot>& spots) const {
  spots.clear();
  add_spots(0, spots);
  if (heap_.size() > 1) std::ranges::sort(spots);
}

void add_vocabulary(sql::Connection& db, const Segment& segment, std::string_view prefix,
                    std::size_t longest, std::set<std::string>& terms) {
  SegmentCursor cursor(db, segment);
  for (const auto* it = cursor.seek(prefix); it != nullptr && it->term.starts_with(prefix);
       it = cursor.next_term()) {
    if (it->term.size() <= longest) terms.emplace(it->term);
  }
}

}  // namespace postern::mirror
