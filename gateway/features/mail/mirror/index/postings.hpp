// The messages that hold any of some terms, out of all the segments of an index.
#pragma once

#include <set>
#include <span>

#include "gateway/features/mail/mirror/index/segment.hpp"

namespace postern::mirror {

// One or the other is set.
struct Word {
  Strings terms;       // Any of these, which are sorted.
  std::string prefix;  // Any term that begins so.
};

// It reads no more than it is asked for, so the newest page of hits costs the same in any mailbox.
class Postings {
 public:
  // The segments are newest first. They must outlast it.
  Postings(sql::Connection& db, std::span<const Segment> segments, Word word)
      : db_(&db), unopened_(segments), word_(std::move(word)) {}

  // As a Seek.
  Position seek(Position at_most);
  // Where the terms stand in the message that seek() gave, in rising order.
  void read_spots(std::vector<Spot>& spots) const;

 private:
  // The next few postings of one term in one segment.
  struct Run {
    const Segment* segment;
    std::string term;
    std::size_t portion;  // How many to read next. 0: there are no more.
    std::vector<std::pair<Position, std::size_t>> postings;  // With the end of each one's spots.
    std::string spots;
    std::size_t at = 0;

    Position position() const { return at < postings.size() ? postings[at].first : kNowhere; }
    void read(SegmentCursor& cursor);
  };

  void open(const Segment& segment, Position at_most);
  void advance(Run& run, Position at_most);
  void add_spots(std::size_t node, std::vector<Spot>& spots) const;

  sql::Connection* db_;
  std::span<const Segment> unopened_;
  Word word_;
  std::vector<Run> runs_;
  std::vector<std::pair<Position, std::size_t>> heap_;  // Of the runs that are not spent.
};

// Adds the terms that begin with `prefix` and have at most `longest` bytes.
void add_vocabulary(sql::Connection& db, const Segment& segment, std::string_view prefix,
                    std::size_t longest, std::set<std::string>& terms);

}  // namespace postern::mirror
