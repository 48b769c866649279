#include "gateway/features/mail/mirror/index/hits.hpp"

#include <utility>

namespace postern::mirror {

void Hits::restart() {
  trails_ = mapped(spellings_, [&](const Spelling& spelling) {
    Trail trail{.length = spelling.phrase.size()};
    for (const auto& word : spelling.phrase) trail.words.emplace_back(*db_, segments_, word);
    if (!spelling.marks.terms.empty()) trail.words.emplace_back(*db_, segments_, spelling.marks);
    return trail;
  });
}

void Hits::follow(Trail& trail, Position at_most) const {
  std::vector<Spot> spots;
  for (; (trail.position = seek_in_all(trail.words, at_most, &Postings::seek)) != kNowhere;
       at_most = trail.position - 1) {
    trail.words.front().read_spots(trail.starts);
    if (within_ == Within::headers)
      std::erase_if(trail.starts, [](Spot start) { return start >> kColumnShift == kBody; });
    for (Spot i = 1; i < trail.length && !trail.starts.empty(); ++i) {
      trail.words[i].read_spots(spots);
      std::erase_if(trail.starts,
                    [&](Spot start) { return !std::ranges::binary_search(spots, start + i); });
    }
    if (!trail.starts.empty()) return;
  }
}

Position Hits::seek(Position at_most) {
  at_most = std::min(at_most, kEndless - 1);
  if (std::exchange(asked_, at_most) < at_most) restart();
  Position newest = kNowhere;
  for (auto& trail : trails_) {
    if (trail.position > at_most) follow(trail, at_most);
    newest = std::max(newest, trail.position);
  }
  return newest;
}

Occurrences Hits::occurrences(Position position) const {
  Occurrences found;
  for (const auto& trail : trails_) {
    if (trail.position != position) continue;
    for (const Spot start : trail.starts) {
      const auto column = start >> kColumnShift;
      auto& count = column == kBody      ? found.in_body
                    : column == kSubject ? found.in_subject
                                         : found.in_people;
      if (count < UINT8_MAX) ++count;
      if (column == kBody) found.first = std::min(found.first, start);
    }
  }
  return found;
}

std::optional<Occurrences> Hits::at(Position position) {
  if (position >= remembered_from_) {
    const auto found = std::ranges::lower_bound(remembered_, position, std::greater(),
                                                [](const auto& entry) { return entry.first; });
    return found != remembered_.end() && found->first == position ? std::optional(found->second)
                                                                  : std::nullopt;
  }
  if (remembers_) remembered_from_ = position;
  if (seek(position) != position) return std::nullopt;
  const auto found = occurrences(position);
  if (remembers_) remembered_.emplace_back(position, found);
  return found;
}

}  // namespace postern::mirror
