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
  if (bytes_.empty()) put_varint(bytes_, newest_);
  if (run_.empty() || posting.term != term_) {
    end_run();
    const std::size_t shared = std::ranges::mismatch(term_, posting.term).in1 - term_.begin();
    put_varint(bytes_, shared);
    put_string(bytes_, posting.term.substr(shared));
    term_ = posting.term;
    position_ = newest_;
  }
  put_varint(run_, packed_gap(std::exchange(position_, posting.position) - posting.position));
  put_string(run_, posting.spots);
}

void LeafWriter::end_run() {
  if (!run_.empty()) put_string(bytes_, run_);
  run_.clear();
}

std::string LeafWriter::finish() {
  end_run();
  term_.clear();
  return std::exchange(bytes_, {});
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
