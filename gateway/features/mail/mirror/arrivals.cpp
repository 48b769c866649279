// View::arrivals. A count of new mail would show hidden mail come in, so a cursor is made of the
// time and of visible ids alone. The agent supplies it.

#include "gateway/features/mail/mirror/parts.hpp"
#include "gateway/features/mail/mirror/scoped_reader.hpp"

namespace postern::mirror {
namespace {

constexpr std::size_t kMostAnchors = 256;
// For so long, new mail that has left its folder may turn up in another, and is waited for.
constexpr Seconds kMoving{30};
// A cursor that is further ahead was made before the clock was set back.
constexpr Seconds kAhead{10};

// All that was stored before `floor` has been given out, and in each account all up to its anchor.
// An anchor is an id with a tag, so that no one can ask when some other message came.
struct ArrivalCursor {
  Time floor;
  Strings anchors;

  std::string str() const {
    auto text = cat('a', to_unix(floor));
    for (const auto& anchor : anchors) text += '-' + anchor;
    return text;
  }

  static ArrivalCursor parse(std::string_view text) {
    const auto parts = split(text.substr(1), '-');
    const auto seconds = parts.empty() ? std::nullopt : parse_integer(parts[0]);
    const auto is_anchor = [](std::string_view part) {
      const auto id = part.substr(0, part.find('_'));
      return is_message_id(id) && id.size() < part.size();
    };
    if (text.front() != 'a' || !seconds || *seconds > kLastSecond || parts.size() > kMostAnchors ||
        !std::all_of(parts.begin() + 1, parts.end(), is_anchor)) {
      throw invalid(
          "That is not a cursor of updates. Pass one as it came, or leave it out to start from "
          "now.");
    }
    return {from_unix(*seconds), Strings(parts.begin() + 1, parts.end())};
  }
};

std::string anchor_of(const Names& names, std::string_view id) {
  return cat(id, '_', names.tag(cat("anchor ", id)));
}

// How far one account has been given out.
struct Mark {
  const Names* names;
  std::string id;
  Serial serial = 0;
};

Mark mark_in(const ArrivalCursor& cursor, const Names& names, Reader& reader) {
  for (const std::string_view anchor : cursor.anchors) {
    const auto id = anchor.substr(0, anchor.find('_'));
    if (anchor == anchor_of(names, id))
      return {&names, std::string(id), reader.serial_of(id).value_or(0)};
  }
  return {&names};
}

struct News {
  Serial serial;
  std::size_t mark;
  Summary summary;
};

// Adds up to `most` visible arrivals. False if it stopped at one that may be on the move, or is
// still to be fetched again.
bool collect(ScopedReader& scoped, Serial after, std::size_t most, std::optional<Time> moving_since,
             std::size_t mark, std::vector<News>& news) {
  while (most > 0) {
    const auto arrival = scoped.reader().arrival_after(after);
    if (!arrival) break;
    if (arrival->position == kNowhere) return false;
    after = arrival->serial;
    if (const auto visible = scoped.see(arrival->position)) {
      news.push_back({after, mark, scoped.summary(*visible)});

      --most;
    } else if (moving_since && scoped.reader().orphaned_at(arrival->position) >= moving_since) {
      return false;
    }
  }
  return true;
}

}  // namespace

Page View::arrivals(std::string_view text, std::size_t limit) const {
  Time settled = accounts_.empty() ? Time() : Time::max();
  for (const auto& account : accounts_)
    settled = std::min(settled, account->parts_->replica.store.settled());
  // "Now" is the last few seconds, given out to no one.
  const bool from_now = text.empty();
  ArrivalCursor old = from_now ? ArrivalCursor{settled} : ArrivalCursor::parse(text);
  if (old.floor > settled + kAhead && !accounts_.empty()) {
    old.floor = settled;
    for (const auto& account : accounts_) {
      const Time fell = account->parts_->replica.store.clock_fell();
      if (fell != Time()) old.floor = std::min(old.floor, Time(fell - Seconds(kAhead)));
    }
  }
  limit = from_now ? SIZE_MAX - 1 : std::clamp<std::size_t>(limit, 1, SIZE_MAX - 1);
  const bool awaits_moves = !from_now && scope_.confinement() == nullptr;
  const auto moving_since = awaits_moves ? std::optional(settled - kMoving) : std::nullopt;

  ArrivalCursor next{settled};
  std::vector<Mark> marks;
  std::vector<News> news;
  for (const auto& account : accounts_) {
    look(*account, [&](ScopedReader& scoped) {
      marks.push_back(mark_in(old, account->parts_->replica.names, scoped.reader()));
      const Serial after = std::max(marks.back().serial, first_position(old.floor) - 1);
      if (!collect(scoped, after, limit + 1, moving_since, marks.size() - 1, news))
        next.floor = old.floor;
    });
  }
  std::ranges::stable_sort(news, {}, [](const News& item) { return time_at(item.serial); });
  if (news.size() > limit) {
    next.floor = std::min(next.floor, time_at(news[limit].serial));
    news.resize(limit);
  }
  next.floor = std::max(next.floor, old.floor);

  Page page;
  for (auto& item : news) {
    marks[item.mark].id = item.summary.id;
    marks[item.mark].serial = item.serial;
    if (!from_now) page.messages.push_back(std::move(item.summary));
  }
  for (const auto& mark : marks) {
    if (!mark.id.empty() && time_at(mark.serial) >= next.floor)
      next.anchors.push_back(anchor_of(*mark.names, mark.id));
  }
  page.next_cursor = next.str();
  return page;
}

}  // namespace postern::mirror
