#include "gateway/features/mail/mirror/search/finder.hpp"
#include "gateway/features/mail/mirror/search/turns.hpp"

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

}  // namespace

Finder::Finder(ScopedReader& scoped, const Clause& clause, Search::Order order, Rank start,
               Seek also)
    : scoped_(scoped), start_(start) {
  Reader& reader = scoped.reader();
  if (const auto oldest = scoped.scope().oldest(scoped.account()))
    at_least_ = std::max(at_least_, first_position(*oldest));
  condition_ = condition(clause, true);
  std::vector<Seek> sets;
  if (condition_.candidates) sets.push_back(std::move(condition_.candidates));
  if (also) sets.push_back(std::move(also));
  if (sets.empty()) sets.push_back(reader.everything());
  const bool by_relevance = order == Search::Order::best && !wanted_words_.empty();
  if (scoped.scope().confinement() != nullptr) {
    sets.push_back(among(scoped.run_positions()));
  } else if (!by_relevance) {
    sets.push_back(deferred(kCallsBeforeScope,
                            [&] { return in_folders(reader, scoped.folders(), std::nullopt); }));
  }
  // Ends an intersection that would go on below the bound.
  sets.emplace_back(
      [least = at_least_](Position position) { return position < least ? kNowhere : position; });
  condition_.candidates = all_of(std::move(sets));
  if (by_relevance) {
    rank_candidates();
  } else {
    at_most_ = std::min(at_most_, start.position);
  }
}

// `wanted`: the clause stands under no negation, or under two.
Finder::Condition Finder::condition(const Clause& clause, bool wanted) {
  Reader& reader = scoped_.reader();
  switch (clause.type) {
    case Clause::all:
    case Clause::any:
      return combination(clause, wanted);
    case Clause::negated:
      return {{}, std::not_fn(condition(clause.parts.front(), !wanted).holds)};
    case Clause::words: {
      WordMatch& match = words_.emplace_back(scoped_, clause);
      if (wanted) wanted_words_.push_back(&match);
      return {[&match](Position at_most) { return match.seek(at_most); },
              [&match](const VisibleMessage& it) {
                return static_cast<bool>(match.at(it.row.position, it.access));
              }};
    }
    case Clause::from:
    case Clause::to:
    case Clause::cc:
      return person(clause);
    case Clause::folder:
      return folder(clause);
    case Clause::label:
      return label(clause);
    case Clause::bulk:
      return {{}, [](const VisibleMessage& it) { return (it.row.traits & kIsBulk) != 0; }};
    case Clause::bounce:
      return {reader.bounces(),
              [](const VisibleMessage& it) { return (it.row.traits & kIsBounce) != 0; }};
    case Clause::needs_reply:
    case Clause::awaiting_reply:
      return {{},
              [turns = std::make_shared<Turns>(scoped_, clause.own_addresses),
               owners = clause.type == Clause::needs_reply](const VisibleMessage& it) {
                return owners ? turns->needs_reply(it) : turns->awaits_reply(it);
              }};
    case Clause::unread:
    case Clause::read: {
      const bool unread = clause.type == Clause::unread;
      const auto holds = [=](const VisibleMessage& it) { return it.unread == unread; };
      // Most mail has been read, and a run knows only some of its mail's folders.
      if (!unread || scoped_.scope().confinement() != nullptr) return {{}, holds};
      return {in_folders(reader, scoped_.folders(), unread), holds};
    }
    case Clause::flagged:
      return {reader.flagged(), &VisibleMessage::flagged};
    case Clause::attachment:
      return {reader.with_attachment(), &VisibleMessage::has_attachment};
    case Clause::secret:
      return {reader.with_secret(), [](const VisibleMessage& it) {
                return it.access.secrets && it.access.bodies && (it.row.traits & kHasSecret) != 0;
              }};
    case Clause::since:
    case Clause::before:
      break;
  }
  const Position least = clause.type == Clause::since ? first_position(clause.time) : kNowhere;
  const Position most = clause.type == Clause::before ? first_position(clause.time) - 1 : kEndless;
  return {[=, everything = reader.everything()](Position at_most) {
            const Position found = everything(std::min(at_most, most));
            return found < least ? kNowhere : found;
          },
          [=](const VisibleMessage& it) {
            return it.row.position >= least && it.row.position <= most;
          }};
}

Finder::Condition Finder::combination(const Clause& clause, bool wanted) {
  std::vector<Seek> sets;
  std::vector<decltype(Condition::holds)> tests;
  for (const auto& part : clause.parts) {
    auto [candidates, holds] = condition(part, wanted);
    if (candidates) sets.push_back(std::move(candidates));
    tests.push_back(std::move(holds));
  }
  const bool needs_all = clause.type == Clause::all;
  Seek candidates;
  if (needs_all && !sets.empty())
    candidates = all_of(std::move(sets));
  else if (!needs_all && sets.size() == tests.size())
    candidates = any_of(std::move(sets));
  return {std::move(candidates), [needs_all, tests = std::move(tests)](const VisibleMessage& it) {
            const auto holds = [&](const auto& test) { return test(it); };
            return needs_all ? std::ranges::all_of(tests, holds)
                             : std::ranges::any_of(tests, holds);
          }};
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function.
Finder::Condition Finder::person(const Clause& clause) {
  const Name name(clause.text);
  const auto type = clause.type;
  return {naming_anyone(scoped_.reader(), name, {type == Clause::from ? kSender : kRecipient}),
          [=](const VisibleMessage& it) {
            const auto among = [&](const std::vector<Contact>& people) {
              return std::ranges::any_of(people,
                                         [&](const Contact& one) { return name.matches(one); });
            };
            const mime::Message& heading = it.row.heading;
            if (type == Clause::from) return among(heading.from);
            return among(heading.cc) || (type == Clause::to && among(heading.to));
          }};
}

// Only the folders that the scope may know of have names.
Finder::Condition Finder::folder(const Clause& clause) {
  auto named = scoped_.folders();
  std::erase_if(named, [&](const FolderRow* row) { return !row->folder.is_called(clause.text); });
  return {in_folders(scoped_.reader(), named, std::nullopt), [named](const VisibleMessage& it) {
            return std::ranges::find_first_of(it.folders, named) != it.folders.end();
          }};
}

// A folder of that name counts too, since some providers' labels are folders.
Finder::Condition Finder::label(const Clause& clause) {
  // Gmail's own searches write a space or a slash as a dash.
  const auto spelt = [](std::string_view name) {
    auto text = fold(name);
    std::ranges::replace_if(text, [](char c) { return c == ' ' || c == '/'; }, '-');
    return text;
  };
  const auto is_it = [=, wanted = spelt(clause.text)](std::string_view name) {
    return spelt(name) == wanted;
  };
  auto named = scoped_.folders();
  std::erase_if(named, [&](const FolderRow* row) {
    return !row->folder.is_called(clause.text) && !is_it(row->folder.name);
  });
  Reader& reader = scoped_.reader();
  const bool is_run = scoped_.scope().confinement() != nullptr;
  return {is_run ? Seek() : any_of({reader.labelled(), in_folders(reader, named, std::nullopt)}),
          [=](const VisibleMessage& it) {
            return std::ranges::any_of(it.labels, is_it) ||
                   std::ranges::find_first_of(it.folders, named) != it.folders.end();
          }};
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

Position Finder::next_candidate() {
  const Position position = at_most_ < at_least_ ? kNowhere : condition_.candidates(at_most_);
  at_most_ = position - 1;
  return position;
}

std::optional<Hit> Finder::judge(Position position) {
  auto visible = scoped_.see(position);
  if (!visible || !condition_.holds(*visible)) return std::nullopt;
  Hit hit{std::move(*visible)};
  for (auto* words : wanted_words_) {
    const auto match = words->at(position, hit.visible.access);
    if (ranked_) hit.score += match.score();
    if (match.mail && match.mail->in_body > 0)
      hit.in_text = std::min<std::size_t>(hit.in_text, match.mail->first);
    if (match.files) hit.in_files = std::min<std::size_t>(hit.in_files, match.files->first);
  }
  return hit;
}

// Scores every candidate from the indexes alone, as if all of it could be read. Only the best
// then have to be looked at.
void Finder::rank_candidates() {
  std::vector<Rank> all;
  while (const Position position = next_candidate()) {
    int score = 0;
    for (auto& words : words_) {
      const int most = words.best_score(position);
      if (contains(wanted_words_, &words)) score += most;
    }
    all.push_back({score, position});
  }
  ranked_.emplace(std::less<Rank>(), std::move(all));
}

std::optional<Hit> Finder::next() {
  while (ranked_ && !ranked_->empty()) {
    const Rank best = ranked_->top();
    ranked_->pop();
    auto hit = judge(best.position);
    if (!hit) continue;
    const Rank rank{hit->score, best.position};
    if (rank < best) {
      ranked_->push(rank);
    } else if (!(start_ < rank)) {
      return hit;
    }
  }
  while (const Position position = next_candidate()) {
    if (auto hit = judge(position)) return hit;
  }
  return std::nullopt;
}

}  // namespace postern::mirror
