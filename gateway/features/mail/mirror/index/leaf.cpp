#include "gateway/features/mail/mirror/index/leaf.hpp"

#include <utility>

namespace postern::mirror {
namespace {

// Most mail is alone in its second, so most gaps are whole seconds. The lowest bit tells.
std::uint64_t packed_gap(std::uint64_t gap) {
  const auto seconds = gap >> kTurnBits;
  return seconds << kTurnBits == gap ? seconds << 1 : gap << 1 | 1;
}

std::uint64_t unpacked_gap(std::uint64_t packed) {
  return (packed & 1) == 0 ? packed >> 1 << kTurnBits : packed >> 1;
}

}  // namespace

void LeafWriter::add(const Posting& posting) {
  if (run_ == 0 || posting.term != term_) {
    run_ == 0 ? bytes_.put_varint(newest_) : bytes_.end_string(run_);
    const std::size_t shared = std::ranges::mismatch(term_, posting.term).in1 - term_.begin();
    bytes_.put_varint(shared);
    bytes_.put_string(posting.term.substr(shared));
    run_ = bytes_.begin_string();
    term_ = posting.term;
    position_ = newest_;
  }
  bytes_.put_varint(packed_gap(std::exchange(position_, posting.position) - posting.position));
  bytes_.put_string(posting.spots);
}

std::string LeafWriter::finish() {
  if (run_ != 0) bytes_.end_string(std::exchange(run_, 0));
  term_.clear();
  return std::exchange(bytes_, Packer(kLeafBytes)).take();
}

LeafReader::LeafReader(std::string_view bytes)
    : rest_(bytes), newest_(static_cast<Position>(take_varint(rest_))) {
  if (newest_ <= kNowhere) throw Damaged();
}

bool LeafReader::next() {
  if (run_.empty()) return next_term();
  const auto gap = unpacked_gap(take_varint(run_));
  if (gap >= static_cast<std::uint64_t>(posting_.position)) throw Damaged();
  posting_.position -= static_cast<Position>(gap);
  posting_.spots = take_string(run_);
  return true;
}

bool LeafReader::next_term() {
  if (rest_.empty()) return false;
  const auto shared = take_varint(rest_);
  if (shared > term_.size()) throw Damaged();
  term_.erase(shared).append(take_string(rest_));
  run_ = take_string(rest_);
  if (run_.empty()) throw Damaged();
  posting_ = {term_, newest_};
  return next();
}

}  // namespace postern::mirror
