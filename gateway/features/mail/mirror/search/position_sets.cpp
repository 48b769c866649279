
#include "gateway/features/mail/mirror/search/finder.hpp"

namespace postern::mirror {
namespace {

constexpr std::size_t kFewPeople = 32;
constexpr std::size_t kCallsBeforeManyPeople = 1000;

}  // namespace

Seek any_of(std::vector<Seek> sets) {
  // A heap of each set's last answer, with the set's index.
  std::vector<std::pair<Position, std::size_t>> heads;
  heads.reserve(sets.size());
  for (std::size_t i = 0; i < sets.size(); ++i) heads.emplace_back(kEndless, i);
  std::ranges::make_heap(heads);
  return [sets = std::move(sets), heads = std::move(heads)](Position at_most) mutable {
    while (!heads.empty() && heads.front().first > at_most) {
      std::ranges::pop_heap(heads);
      heads.back().first = sets[heads.back().second](at_most);
      std::ranges::push_heap(heads);
    }
    return heads.empty() ? kNowhere : heads.front().first;
  };
}

Seek all_of(std::vector<Seek> sets) {
  return [sets = std::move(sets)](Position at_most) {
    return seek_in_all(sets, at_most, [](const Seek& set, Position from) { return set(from); });
  };
}

Seek deferred(std::size_t calls, std::function<Seek()> make) {
  return [calls, make = std::move(make), set = Seek()](Position at_most) mutable {
    if (calls > 0) {
      --calls;
      return at_most;
    }
    if (!set) set = make();
    return set(at_most);
  };
}

Seek naming_anyone(Reader& reader, const Name& name, const std::vector<Side>& sides) {
  const auto people = reader.people(name, kFewPeople + 1);
  if (people.size() <= kFewPeople) return reader.naming(people, sides);
  return all_of({reader.everything(), deferred(kCallsBeforeManyPeople, [=, &reader] {
                   return reader.naming(reader.people(name, SIZE_MAX), sides);
                 })});
}

}  // namespace postern::mirror
