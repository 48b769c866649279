#include "gateway/features/mail/mirror/index/segment.hpp"

#include <boost/endian/conversion.hpp>

#include "gateway/base/rows.hpp"

namespace postern::mirror {
namespace {

constexpr std::size_t kKeyEnd = 1 + sizeof(Position);

// Keys sort as postings do: the term, a NUL, and the position's complement.
std::string key_of(const Posting& posting) {
  auto key = std::string(posting.term).append(kKeyEnd, '\0');
  boost::endian::store_big_s64(reinterpret_cast<unsigned char*>(&key[posting.term.size() + 1]),
                               ~posting.position);
  return key;
}

Posting posting_of(std::string_view key) {
  if (key.size() <= kKeyEnd) throw Damaged();
  const auto term = key.substr(0, key.size() - kKeyEnd);
  return {term, ~boost::endian::load_big_s64(
                    reinterpret_cast<const unsigned char*>(&key[term.size() + 1]))};
}

Segment read_segment(const sql::Rows& row) {
  return {row.integer(0), row.integer(1), row.integer(2), row.integer(3), row.integer(4)};
}

}  // namespace

std::vector<Segment> segments_of(sql::Connection& db, Index index) {
  auto segments = store::all(
      db.query("SELECT id, newest, oldest, messages, target FROM segments WHERE kind = ?",
               static_cast<int>(index)),
      read_segment);
  std::ranges::sort(segments, std::greater(), &Segment::newest);
  return segments;
}

void add_segment(sql::Connection& db, Index index, Segment& segment) {
  db.run("INSERT INTO segments (kind, newest, oldest, messages) VALUES (?, ?, ?, ?)",
         static_cast<int>(index), segment.newest, segment.oldest, segment.messages);
  segment.id = db.last_id();
}

void SegmentWriter::add(const Posting& posting) {
  if (leaf_.size() + 2 * posting.term.size() + posting.spots.size() > kLeafBytes) flush();
  leaf_.add(posting);
}

void SegmentWriter::flush() {
  if (leaf_.size() == 0) return;
  const auto key = key_of(leaf_.last());
  db_.run("INSERT INTO leaves VALUES (?, ?, ?)", segment_, sql::Blob{key},
          sql::Blob{leaf_.finish()});
  ++leaves_written_;
}

void SegmentCursor::load(const Posting& wanted) {
  auto rows =
      db_.query("SELECT key, bytes FROM leaves WHERE segment = ? AND key >= ? ORDER BY key LIMIT 1",
                segment_.id, sql::Blob{key_of(wanted)});
  leaf_.reset();
  if (!rows.next()) return;
  key_ = rows.view(0);
  bytes_ = rows.view(1);
  last_ = posting_of(key_);
  if (!leaf_.emplace(bytes_).next()) throw Damaged();
}

const Posting* SegmentCursor::seek(std::string_view term, Position at_most) {
  const Posting wanted{term, at_most};
  if (!leaf_ || last_.precedes(wanted)) load(wanted);
  while (leaf_ && leaf_->posting().precedes(wanted)) {
    const bool in_run = at_most != kNowhere && leaf_->posting().term == term;
    if (!(in_run ? leaf_->next() : leaf_->next_term())) throw Damaged();
  }
  return current();
}

const Posting* SegmentCursor::next() {
  if (!leaf_ || leaf_->next()) return current();
  const Posting& passed = leaf_->posting();
  return seek(std::string(passed.term), passed.position - 1);
}

void SegmentCursor::erase_in_leaf(const std::function<bool(const Posting&)>& is_erased) {
  db_.run("DELETE FROM leaves WHERE segment = ? AND key = ?", segment_.id, sql::Blob{key_});
  SegmentWriter kept(db_, segment_);
  for (LeafReader leaf(bytes_); leaf.next();) {
    if (!is_erased(leaf.posting())) kept.add(leaf.posting());
  }
  kept.flush();
  leaf_.reset();
}

void SegmentCursor::erase_passed() {
  const Posting* reached = current();
  if (reached == nullptr) {
    db_.run("DELETE FROM leaves WHERE segment = ?", segment_.id);
    db_.run("DELETE FROM segments WHERE id = ?", segment_.id);
    return;
  }
  db_.run("DELETE FROM leaves WHERE segment = ? AND key < ?", segment_.id, sql::Blob{key_});
  erase_in_leaf([&](const Posting& posting) { return posting.precedes(*reached); });
}

}  // namespace postern::mirror
