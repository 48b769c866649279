// Walks the hits of one query in one account.
#pragma once

#include <deque>
#include <queue>
#include "gateway/features/mail/mirror/search/word_match.hpp"

namespace postern::mirror {

// A place in the order of hits, which go from the greatest to the least.
struct Rank {
  int score = std::numeric_limits<int>::max();  // 0 unless the order is by relevance.
  Position position = kEndless;
  bool operator<(const Rank& other) const {
    return std::tie(score, position) < std::tie(other.score, other.position);
  }
};

struct Hit {
  VisibleMessage visible;
  int score = 0;
  // The numbers of the first matching terms, in its text and in its attachments' text.
  std::size_t in_text = npos, in_files = npos;
};

// The indexes only propose messages. Each is then judged by the scope and by the query.
class Finder : boost::noncopyable {
 public:
  // Begins at `start`. `also` is one more set that holds every hit that the caller wants.
  Finder(ScopedReader& scoped, const Clause& clause, Search::Order order = Search::Order::newest,
         Rank start = {}, Seek also = {});

  std::optional<Hit> next();

 private:
  struct Condition {
    Seek candidates;  // Unset if any message may hold.
    std::function<bool(const VisibleMessage&)> holds;
  };

  Condition condition(const Clause& clause, bool wanted);
  Condition combination(const Clause& clause, bool wanted);
  Condition person(const Clause& clause);
  Condition folder(const Clause& clause);
  Condition label(const Clause& clause);
  Position next_candidate();
  std::optional<Hit> judge(Position position);
  void rank_candidates();

  ScopedReader& scoped_;
  const Rank start_;
  Position at_most_ = kEndless - 1;
  Position at_least_ = kNowhere + 1;
  std::deque<WordMatch> words_;
  std::vector<WordMatch*> wanted_words_;  // Those that are not negated.
  Condition condition_;
  // Each candidate with the most that it can score. Unset unless the order is by relevance.
  std::optional<std::priority_queue<Rank>> ranked_;
};

// Unions and intersections of sets of positions, walked newest first and never held in memory.
Seek any_of(std::vector<Seek> sets);
// There must be at least one.
Seek all_of(std::vector<Seek> sets);

// Admits every position for so many calls, and only then makes the set. Where most mail belongs
// to a costly set, a page is full before that. Whoever uses this must check each hit.
Seek deferred(std::size_t calls, std::function<Seek()> make);

// At least the mail that names, on one of those sides, someone who matches.
Seek naming_anyone(Reader& reader, const Name& name, const std::vector<Side>& sides);

}  // namespace postern::mirror
