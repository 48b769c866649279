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
  postings.clear();
  spots.clear();
  at = 0;
  if (is_own(cursor.current())) postings.reserve(portion);
  for (const auto* it = cursor.current(); is_own(it) && postings.size() < portion;
       it = cursor.next())
    postings.emplace_back(it->position, spots.append(it->spots).size());
  portion = is_own(cursor.current()) ? std::min(portion * 4, kLargestPortion) : 0;
}

void Postings::open(const Segment& segment, Position at_most) {
  SegmentCursor cursor(*db_, segment);
  const auto add_run = [&](const std::string& term, std::size_t portion) {
    cursor.seek(term, at_most);
    Run run{&segment, term, portion};
    run.read(cursor);
    if (run.position() == kNowhere) return;
    heap_.emplace_back(run.position(), runs_.size());
    std::ranges::push_heap(heap_);
    runs_.push_back(std::move(run));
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

void Postings::advance(Run& run, Position at_most) {
  while (run.position() > std::max(at_most, kNowhere)) ++run.at;
  if (run.position() != kNowhere || run.portion == 0) return;
  SegmentCursor cursor(*db_, *run.segment);
  cursor.seek(run.term, at_most);
  run.read(cursor);
}

Position Postings::seek(Position at_most) {
  const auto newest = [&] { return heap_.empty() ? kNowhere : heap_.front().first; };
  while (!heap_.empty() && newest() > at_most) {
    std::ranges::pop_heap(heap_);
    auto& [position, index] = heap_.back();
    advance(runs_[index], at_most);
    position = runs_[index].position();
    if (position == kNowhere) {
      runs_[index] = {};
      heap_.pop_back();
    } else {
      std::ranges::push_heap(heap_);
    }
  }
  for (; !unopened_.empty() && unopened_.front().newest >= newest();
       unopened_ = unopened_.subspan(1)) {
    if (unopened_.front().oldest <= at_most) open(unopened_.front(), at_most);
  }
  return newest();
}

// The runs that stand at the newest position are the top of the heap.
void Postings::add_spots(std::size_t node, std::vector<Spot>& spots) const {
  if (node >= heap_.size() || heap_[node].first != heap_.front().first) return;
  const Run& run = runs_[heap_[node].second];
  auto steps = std::string_view(run.spots).substr(0, run.postings[run.at].second);
  steps.remove_prefix(run.at > 0 ? run.postings[run.at - 1].second : 0);
  for (Spot spot = 0; !steps.empty();) spots.push_back(spot += take_varint(steps));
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
