// Compares a folder on the server with a cursor. UIDs, counts and dates come from the server.
#include "connectors/imap/changes.hpp"

#include <map>
#include <set>
#include <span>

#include "connectors/imap/gmail.hpp"

namespace postern::connectors::imap {
namespace {

constexpr std::size_t kMaxMessages = 5'000'000;
constexpr std::int64_t kLastUid = UINT32_MAX;
// At Gmail, which meters downloads, a larger folder is not read anew for each removal.
constexpr std::int64_t kLargeFolder = 1000;

struct Row {
  std::uint32_t uid = 0;
  Flags flags = 0;
  Time arrived;
  bool shown = true;
  Labels labels;
};
using Rows = std::vector<Row>;

struct Scan {
  std::int64_t first = 1;
  std::int64_t last = kLastUid;
  bool dates = false;
  std::int64_t changed_since = 0;
};

bool by_uid(const Row& a, const Row& b) { return a.uid < b.uid; }

// Sorts by UID. Of a message that came twice, the later word counts.
void tidy(Rows& rows) {
  if (!std::ranges::is_sorted(rows, by_uid)) std::ranges::stable_sort(rows, by_uid);
  const auto same = [](const Row& a, const Row& b) { return a.uid == b.uid; };
  rows.erase(rows.begin(), std::unique(rows.rbegin(), rows.rend(), same).base());
}

// Where a server stopped that handles only so many messages at a time, newest first (RFC 9738).
std::int64_t stopped_at(const Response& answer, const Scan& scan) {
  const auto limit = answer.code("MESSAGELIMIT");
  if (!limit) return 0;
  const auto words = split(*limit, ' ');
  const auto uid = words.size() == 2 ? parse_integer(words[1]).value_or(0) : 0;
  if (uid < 1 || uid > scan.last) throw Malformed("part of a folder, with no way to the rest");
  return uid;
}

Rows read_rows(Connection& connection, Scan scan) {
  auto items =
      cat("(UID FLAGS", label_item(connection.selection()), scan.dates ? " INTERNALDATE)" : ")");
  if (scan.changed_since != 0) items += cat(" (CHANGEDSINCE ", scan.changed_since, ")");
  Rows rows;
  const auto add = [&](std::int64_t uid, const Value& message) {
    // n:* names the last message even if its UID is below n (RFC 3501 section 6.4.8).
    const auto* flags = message.find("FLAGS");
    const auto* date = message.find("INTERNALDATE");
    if (uid < scan.first || uid > scan.last || flags == nullptr) return false;
    const auto shown = is_shown(connection.selection(), message);
    if (!shown || (scan.dates && date == nullptr)) return false;
    if (rows.size() == kMaxMessages) throw Malformed("too many messages in one folder");
    // Mail with an unreadable date counts as recent, so that no bound hides it.
    const auto arrived = scan.dates ? read_date_time(date->text) : std::nullopt;
    rows.push_back({static_cast<std::uint32_t>(uid), read_flags(*flags),
                    arrived.value_or(Time::max()), *shown,
                    is_gmail(connection) ? "" : read_labels(*flags)});
    return true;
  };
  const auto cap = connection.quirks().search_cap;
  for (std::vector<Scan> left{scan}; !left.empty() && connection.selection().exists > 0;) {
    scan = left.back();
    left.pop_back();
    if (scan.first > scan.last) continue;
    const auto before = std::ssize(rows);
    const auto range = cat(scan.first, ":", scan.last == kLastUid ? "*" : cat(scan.last));
    const auto answer = connection.fetch(range, items, add);
    if (!answer.ok() && !answer.code("EXPUNGEISSUED")) {
      throw connection.refusal("list the messages", answer);
    }
    auto below = scan;
    below.last = stopped_at(answer, scan) - 1;
    if (cap > 0 && std::ssize(rows) - before >= cap) {
      // The server may have cut either end off in silence.
      const auto [low, high] = std::minmax_element(rows.begin() + before, rows.end(), by_uid);
      below.last = std::int64_t{low->uid} - 1;
      left.push_back(scan);
      left.back().first = std::int64_t{high->uid} + 1;
    }
    left.push_back(below);
  }
  tidy(rows);
  return rows;
}

// A UID below which all mail is older than `since`. It saves reading the dates of all of that.
std::int64_t first_uid_since(Connection& connection, Time since) {
  // SEARCH compares days in the server's time zone, hence the margin.
  const auto day = since - std::chrono::days(2);
  if (day < from_unix(0) || day > from_unix(UINT32_MAX) || connection.selection().exists == 0) {
    return 1;
  }
  // Only the whole list shows whether it was cut.
  const auto cap = connection.quirks().search_cap;
  const bool brief = connection.has("esearch") && cap == 0;  // RFC 4731.
  std::int64_t found = 0;
  std::int64_t first = kLastUid + 1;
  bool answered = false;
  const auto answer = connection.run(
      Command(cat("UID SEARCH ", brief ? "RETURN (MIN) " : "", "SINCE ", write_date(day))),
      [&](const Response& response) {
        if (response.name != "search" && response.name != "esearch") return;
        answered = true;
        for (const auto word : split(response.rest, ' ')) {
          const auto uid = parse_integer(word).value_or(0);
          if (uid <= 0) continue;
          first = std::min(first, uid);
          ++found;
        }
      });
  const bool cut = answer.code("MESSAGELIMIT") || (cap > 0 && found >= cap);
  return answered && answer.ok() && !cut ? first : 1;
}

// The first UID of each run, by its last.
using Runs = std::map<std::int64_t, std::int64_t>;

// The UIDs up to `last`, at a few bytes for each gap. Nothing unless there are `count` of them.
std::optional<Runs> read_uids(Connection& connection, std::int64_t last, std::int64_t count) {
  Runs runs;
  const auto note = [&](const Response& response) {
    const auto at = response.rest.rfind(' ');
    if (response.name != "esearch" || at == std::string::npos) return;
    for (const auto run : split(std::string_view(response.rest).substr(at + 1), ',')) {
      const auto ends = split(run, ':');
      const auto one = parse_integer(ends.front()).value_or(0);
      const auto other = parse_integer(ends.back()).value_or(0);
      if (std::min(one, other) < 1 || std::max(one, other) > last) continue;
      runs[std::max(one, other)] = std::min(one, other);
    }
  };
  const auto answer = connection.run(Command(cat("UID SEARCH RETURN (ALL) UID 1:", last)), note);
  for (const auto& [high, low] : runs) count -= high - low + 1;
  if (!answer.ok() || count != 0) return std::nullopt;
  return runs;
}

// Adds the rows to the listing. Those above the cursor's top are new to the caller.
void take(Changes& changes, std::span<const Row> rows) {
  auto& cursor = changes.cursor;
  const auto admitted = [&cursor](const Row& row) {
    return row.shown && cursor.admits(row.arrived);
  };
  changes.entries.reserve(std::ranges::count_if(rows, admitted));
  for (const auto& row : rows) {
    if (admitted(row)) {
      changes.entries.push_back({cat(row.uid), row.flags, row.labels});
      if (row.uid > cursor.top || cursor.count == Cursor::kUncounted) {
        cursor.add(changes.entries.back().key, row.flags, row.arrived, row.labels);
      }
    }
    cursor.top = std::max<std::int64_t>(cursor.top, row.uid);
  }
}

std::span<const Row> above(const Rows& rows, std::int64_t top) {
  const auto held = [top](const Row& row) { return row.uid <= top; };
  return {std::ranges::partition_point(rows, held), rows.end()};
}

// Mail that arrives after the folder was opened is left for the next listing, so that the rows
// and the counts describe the same moment.
std::int64_t last_uid(const Selection& opened) {
  return opened.uid_next > 0 ? std::min(opened.uid_next - 1, kLastUid) : kLastUid;
}

// CONDSTORE tells of new mail and new flags but not of removals. Counting shows whether there
// were any (RFC 7162 section 3.1.4.1).
std::optional<Changes> by_modseq(Connection& connection, const Selection& opened, const Cursor& old,
                                 bool dates) {
  const bool asks_what_is_left = is_gmail(connection) && connection.has("esearch") &&
                                 (opened.only_unlabelled || opened.exists > kLargeFolder);
  if (old.modseq == 0 || opened.modseq < old.modseq || opened.uid_next == 0 ||
      (opened.exists < old.exists && !asks_what_is_left)) {
    return std::nullopt;
  }
  Changes changes{old};
  if (opened.modseq == old.modseq && opened.exists == old.exists && last_uid(opened) == old.top) {
    return changes;
  }
  const auto rows = read_rows(
      connection, {.last = last_uid(opened), .dates = dates, .changed_since = old.modseq});
  std::optional<Runs> left;
  if (std::ssize(above(rows, old.top)) != opened.exists - old.exists) {
    if (asks_what_is_left) left = read_uids(connection, last_uid(opened), opened.exists);
    if (!left) return std::nullopt;
  }
  std::set<std::int64_t> labelled;
  for (const auto& row : rows) {
    if (!row.shown && row.uid <= old.top) labelled.insert(row.uid);
  }
  if (left || opened.only_unlabelled) changes.cursor.count = Cursor::kUncounted;
  if (left || !labelled.empty()) {
    changes.is_gone = [runs = std::move(left), hidden = std::move(labelled)](std::string_view key) {
      const auto uid = parse_integer(key).value_or(0);
      if (!runs) return hidden.contains(uid);
      const auto run = runs->lower_bound(uid);
      return hidden.contains(uid) || run == runs->end() || run->second > uid;
    };
  }
  take(changes, rows);
  return changes;
}

bool is_unchanged_below_top(const Rows& rows, const Cursor& old) {
  Cursor now;
  for (const auto& row : rows) {
    if (row.uid > old.top || !row.shown || !old.admits(row.arrived)) continue;
    now.add(cat(row.uid), row.flags, {}, row.labels);
  }
  return now.count == old.count && now.digest == old.digest;
}

Changes by_reading_all(Connection& connection, const Selection& opened,
                       const std::optional<Cursor>& old, std::optional<Time> since) {
  const auto rows = read_rows(connection, {.first = since ? first_uid_since(connection, *since) : 1,
                                           .last = last_uid(opened),
                                           .dates = since.has_value()});
  // A cursor's digest does not follow the flags that CONDSTORE reports.
  const bool only_arrivals = old && old->modseq == 0 && is_unchanged_below_top(rows, *old);
  Changes changes{only_arrivals ? *old : Cursor::start(since), !only_arrivals};
  take(changes, above(rows, changes.cursor.top));
  return changes;
}

}  // namespace

Changes find_changes(Connection& connection, const std::optional<Cursor>& old,
                     std::optional<Time> since) {
  const Selection opened = connection.selection();
  auto quick = old ? by_modseq(connection, opened, *old, since.has_value()) : std::nullopt;
  auto changes = quick ? std::move(*quick) : by_reading_all(connection, opened, old, since);
  if (opened.uid_next > 0) changes.cursor.top = last_uid(opened);
  changes.cursor.exists = opened.exists;
  changes.cursor.modseq = opened.modseq;
  return changes;
}

Changes find_arrivals(Connection& connection, const Cursor& old, std::optional<Time> since) {
  Changes changes{old};
  if (connection.selection().exists == old.exists) return changes;
  const auto rows = read_rows(connection, {.first = old.top + 1, .dates = since.has_value()});
  take(changes, rows);
  changes.cursor.exists += std::ssize(rows);
  return changes;
}

}  // namespace postern::connectors::imap
