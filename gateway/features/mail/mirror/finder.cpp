#include "gateway/features/mail/mirror/finder.hpp"

namespace postern::mirror {
namespace {

// Enough for a page of the usual size, where most mail is in scope.
constexpr std::size_t kCallsBeforeScope = 128;

Seek in_folders(Reader& reader, const std::vector<const FolderRow*>& folders,
                std::optional<bool> unread) {
  std::vector<Seek> sets;
  for (const auto* folder : folders) {
    if (unread != true) sets.push_back(reader.in_folder(folder->id, true));
    if (unread != false) sets.push_back(reader.in_folder(folder->id, false));
  }
  return any_of(std::move(sets));
}

// `positions` are newest first.
Seek among(std::vector<Position> positions) {
  return [positions = std::move(positions)](Position at_most) {
    const auto found = std::ranges::lower_bound(positions, at_most, std::greater());
    return found == positions.end() ? kNowhere : *found;
  };
}

bool any_matches(const std::vector<Contact>& people, std::string_view part) {
  return std::ranges::any_of(people, [&](const Contact& person) { return matches(person, part); });
}

}  // namespace

bool matches(const Contact& person, std::string_view part) {
  return part.empty() || fold(person).find(part) != std::string::npos;
}

Finder::Finder(ScopedReader& scoped, const Search& search, Position at_most, Seek also)
    : scoped_(scoped),
      search_(search),
      from_(fold(trim(search.from))),
      to_(fold(trim(search.to))),
      at_most_(std::min(at_most, kEndless - 1)) {
  if (search.before) at_most_ = std::min(at_most_, first_position(*search.before) - 1);
  for (const auto& bound : {search.since, scoped.scope().oldest(scoped.account())}) {
    if (bound) at_least_ = std::max(at_least_, first_position(*bound));
  }
  Reader& reader = scoped.reader();
  std::vector<Seek> sets;
  add_words(sets);
  if (scoped.scope().confinement() != nullptr) {
    sets.push_back(among(scoped.run_positions()));
  } else {
    add_folders(sets);
  }
  if (!from_.empty()) sets.push_back(naming_anyone(reader, from_, {kSender}));
  if (!to_.empty()) sets.push_back(naming_anyone(reader, to_, {kRecipient}));
  if (search.has_attachment == true) sets.push_back(reader.with_attachment());
  if (search.only_with_secrets) sets.push_back(reader.with_secret());
  if (also) sets.push_back(std::move(also));
  // Ends an intersection that would go on below the bound.
  sets.emplace_back(
      [least = at_least_](Position position) { return position < least ? kNowhere : position; });
  candidates_ = all_of(std::move(sets));
}

void Finder::add_words(std::vector<Seek>& sets) {
  Reader& reader = scoped_.reader();
  const auto phrases = parse_query(search_.query);
  if (phrases.empty()) {
    // Punctuation alone is in no mail's index.
    sets.push_back(trim(search_.query).empty() || trim(search_.query) == "*" ? reader.everything()
                                                                             : any_of({}));
    return;
  }
  const bool some_bodies = scoped_.scope().some_bodies(scoped_.account());
  sets.push_back(reader.matching(phrases, some_bodies));
  if (some_bodies) in_headers_ = reader.matching(phrases, false);
}

void Finder::add_folders(std::vector<Seek>& sets) {
  Reader& reader = scoped_.reader();
  const auto in_scope = [&reader, &scoped = scoped_, unread = search_.unread] {
    return in_folders(reader, scoped.folders(), unread);
  };
  if (!search_.folder.empty()) {
    auto named = scoped_.folders();
    std::erase_if(named,
                  [&](const FolderRow* row) { return !row->folder.is_called(search_.folder); });
    sets.push_back(in_folders(reader, named, std::nullopt));
  }
  if (search_.unread == true) {
    sets.push_back(in_scope());
  } else if (search_.folder.empty() || search_.unread) {
    sets.push_back(deferred(kCallsBeforeScope, in_scope));
  }
}

bool Finder::accepts(const VisibleMessage& visible) {
  const mime::Message& heading = visible.row.heading;
  const auto is_named = [&](const FolderRow* row) { return row->folder.is_called(search_.folder); };
  if (!search_.folder.empty() && std::ranges::none_of(visible.folders, is_named)) return false;
  if (search_.unread && visible.unread != *search_.unread) return false;
  if (search_.has_attachment && visible.has_attachment() != *search_.has_attachment) return false;
  if (search_.only_with_secrets && !(visible.access.secrets && visible.access.bodies)) return false;
  if (!from_.empty() && !any_matches(heading.from, from_)) return false;
  if (!to_.empty() && !any_matches(heading.to, to_) && !any_matches(heading.cc, to_)) return false;
  return visible.access.bodies || !in_headers_ ||
         in_headers_(visible.row.position) == visible.row.position;
}

std::optional<VisibleMessage> Finder::next() {
  while (at_most_ >= at_least_) {
    const Position position = candidates_(at_most_);
    at_most_ = position - 1;
    if (position == kNowhere) break;
    if (auto visible = scoped_.see(position); visible && accepts(*visible)) return visible;
  }
  return std::nullopt;
}

}  // namespace postern::mirror
