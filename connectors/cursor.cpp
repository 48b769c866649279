// Writes and reads cursors. One that cannot be read leads to a complete listing.
#include "connectors/cursor.hpp"

#include <array>
#include <limits>

namespace postern::connectors {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

constexpr std::array kFields = {&Cursor::count, &Cursor::digest, &Cursor::since, &Cursor::oldest,
                                &Cursor::top,   &Cursor::exists, &Cursor::modseq};

}  // namespace

Cursor Cursor::start(std::optional<Time> since) {
  // Without a bound nobody asks for dates, so any of them may be the oldest.
  if (!since) return {.since = Limits::min(), .oldest = Limits::min()};
  return {.since = to_unix(*since), .oldest = Limits::max()};
}

std::optional<Cursor> Cursor::resume(const FolderState& known, std::optional<Time> since) {
  const auto fields = split(known.cursor, ':');
  if (fields.size() != kFields.size()) return std::nullopt;
  Cursor cursor;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto number = parse_integer(fields[i]);
    if (!number) return std::nullopt;
    cursor.*kFields.at(i) = *number;
  }
  const auto bound = start(since).since;
  if (cursor.count != kUncounted && cursor.count != static_cast<std::int64_t>(known.count)) {
    return std::nullopt;
  }
  if (bound < cursor.since || bound > cursor.oldest) return std::nullopt;
  cursor.since = bound;
  return cursor;
}

void Cursor::add(std::string_view key, Flags flags, Time arrived, std::string_view labels) {
  if (count != kUncounted) ++count;
  digest = add_to_digest(digest, key, flags, labels);
  oldest = std::min(oldest, to_unix(arrived));
}

std::string Cursor::str() const {
  Strings fields;
  for (const auto field : kFields) fields.push_back(cat(this->*field));
  return join(fields, ":");
}

std::int64_t add_to_digest(std::int64_t digest, std::string_view key, Flags flags,
                           std::string_view labels) {
  // Cursors are stored, so this cannot be std::hash. The mixing keeps two entries that swap their
  // flags from cancelling out in the sum.
  std::uint64_t hash = flags + 1;
  for (const auto text : {key, labels}) {
    for (const unsigned char c : text) {
      hash = (hash * 0x9e3779b97f4a7c15 + c) * 0xbf58476d1ce4e5b9;
      hash ^= hash >> 31;
    }
  }
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(digest) + hash);
}

}  // namespace postern::connectors
