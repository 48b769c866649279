// A leaf of the full-text index: postings in the order of their terms, and newest first for each.
//
//   leaf    = newest run*
//   run     = shared-start-length string(rest-of-term) string(posting*)
//   posting = gap string(spot-step*)
//
// All numbers are varints. A run's first gap counts from `newest`.
#pragma once

#include "gateway/features/mail/mirror/index/position.hpp"
#include "gateway/features/mail/mirror/index/varint.hpp"

namespace postern::mirror {

// Where a term stands in a message: its column, then its number within that column.
using Spot = std::uint32_t;
enum Column : Spot { kBody, kSubject, kPeople, kMarks };
constexpr int kColumnShift = 26;

// One term in one message.
struct Posting {
  std::string_view term;
  Position position = kNowhere;
  std::string_view spots;  // In rising order, each as the step from the last.

  bool precedes(const Posting& other) const {
    const int order = term.compare(other.term);
    return order != 0 ? order < 0 : position > other.position;
  }
};

// With their keys, two leaves of this size fill a page of the file.
constexpr std::size_t kLeafBytes = 3950;

class LeafWriter {
 public:
  // No posting may be newer.
  explicit LeafWriter(Position newest) : newest_(newest) {}

  // In their order.
  void add(const Posting& posting);
  // About how many bytes it has.
  std::size_t size() const { return bytes_.size(); }
  // Without its spots.
  Posting last() const { return {term_, position_}; }
  // Gives the bytes, and starts the next leaf.
  std::string finish();

 private:
  Position newest_;
  Packer bytes_;
  std::string term_;
  std::size_t run_ = 0;  // Where the postings of that term begin, or 0 in an empty leaf.
  Position position_ = kNowhere;
};

// Throws Damaged where the bytes are no leaf's.
class LeafReader : boost::noncopyable {
 public:
  // It stands before the first posting. The bytes must outlast it.
  explicit LeafReader(std::string_view bytes);

  // Its views last until the next step.
  const Posting& posting() const { return posting_; }
  // Both are false at the end.
  bool next();
  bool next_term();

 private:
  std::string_view rest_, run_;
  Position newest_;
  std::string term_;
  Posting posting_;
};

}  // namespace postern::mirror
