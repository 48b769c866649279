// A segment of the full-text index: a row of leaves, each under the key of its last posting. So
// SQLite's own tree finds any term at any date. Each posting lies in exactly one segment.
#pragma once

#include <array>
#include <functional>
#include "gateway/features/mail/mirror/index/leaf.hpp"

namespace postern::mirror {

// Attachments are read after their mail, and only some tokens may search them. In the index of
// people, a person's id stands for the position.
enum class Index { mail, files, people };
inline constexpr std::array kIndexes{Index::mail, Index::files, Index::people};

struct Segment {
  std::int64_t id = 0;
  Position newest = kNowhere, oldest = kEndless;  // Its postings lie between these.
  std::int64_t messages = 0;                      // Deleted ones still count.
  std::int64_t target = 0;                        // The segment that it is being merged into.

  // Makes it reach over the other too.
  void add(const Segment& other) {
    newest = std::max(newest, other.newest);
    oldest = std::min(oldest, other.oldest);
    messages += other.messages;
  }
};

// The newest first.
std::vector<Segment> segments_of(sql::Connection& db, Index index);
// Gives it its id.
void add_segment(sql::Connection& db, Index index, Segment& segment);

// Adds postings after those that a segment has.
class SegmentWriter {
 public:
  SegmentWriter(sql::Connection& db, const Segment& segment)
      : db_(db), segment_(segment.id), leaf_(segment.newest) {}

  void add(const Posting& posting);
  // Writes the leaf that is begun.
  void flush();
  std::size_t leaves_written() const { return leaves_written_; }

 private:
  sql::Connection& db_;
  std::int64_t segment_;
  LeafWriter leaf_;
  std::size_t leaves_written_ = 0;
};

// Goes through a segment's postings, and never back. Each step gives null at the end.
class SegmentCursor : boost::noncopyable {
 public:
  SegmentCursor(sql::Connection& db, const Segment& segment) : db_(db), segment_(segment) {}

  // To the first posting that is of that term and no newer, or of a later term.
  const Posting* seek(std::string_view term, Position at_most = kEndless);
  // These two need a cursor that stands at a posting.
  const Posting* next();
  const Posting* next_term() { return seek(std::string(current()->term), kNowhere); }
  const Posting* current() const { return leaf_ ? &leaf_->posting() : nullptr; }

  // Deletes those postings of the current leaf. The cursor must then seek anew.
  void erase_in_leaf(const std::function<bool(const Posting&)>& is_erased);
  // Deletes all that the cursor has passed, and at the end the segment too.
  void erase_passed();

 private:
  void load(const Posting& wanted);

  sql::Connection& db_;
  Segment segment_;
  std::string key_, bytes_;
  Posting last_;  // As the key has it.
  std::optional<LeafReader> leaf_;
};

}  // namespace postern::mirror
