// A delta comes in any order, may repeat itself, and may tell only a part of a message.
#include "connectors/graph/folder_index.hpp"

#include <tuple>
#include <utility>

#include "connectors/cursor.hpp"
#include "connectors/graph/directory.hpp"

namespace postern::connectors::graph::mail {
namespace {

constexpr std::string_view kListing = "list a folder";
// Beyond so many single questions, listing the whole folder is cheaper.
constexpr std::ptrdiff_t kMostDoubts = 200;
constexpr std::chrono::milliseconds kCancelCheck{50};

struct Report {
  Facts facts;
  bool removed = false;
  bool doubtful = false;
};

std::string read_delta(Client& client, const std::string& link,
                       const std::function<void(const json::object&)>& take) {
  auto next = client.each(link, kListing, take, {{"Prefer", "odata.maxpagesize=500"}});
  // Without a link to end it, the round may have been cut short.
  if (next.empty()) {
    throw Error(Code::upstream, "Microsoft broke off the listing of a folder. Try again later.");
  }
  return next;
}

// Nothing if the link has expired, or the folder is gone.
template <class Ask>
auto unless_expired(Ask ask) -> decltype(ask()) {
  try {
    return ask();
  } catch (const Error& error) {
    if (error.code() != Code::conflict) throw;
    return std::nullopt;
  }
}

json::object read_cursor(std::string_view cursor) {
  const auto parsed = parse_json(cursor);
  return parsed && parsed->is_object() ? parsed->get_object() : json::object();
}

std::vector<Entry> oldest_first(std::vector<Item> items) {
  std::ranges::sort(items, [](const Item& a, const Item& b) {
    return std::tie(a.arrived, a.key) < std::tie(b.arrived, b.key);
  });
  std::vector<Entry> entries;
  entries.reserve(items.size());
  for (auto& item : items)
    entries.push_back({std::move(item.key), item.flags, std::move(item.labels)});
  return entries;
}

std::int64_t without(std::int64_t digest, const Item& item) {
  return static_cast<std::int64_t>(
      static_cast<std::uint64_t>(digest) -
      static_cast<std::uint64_t>(add_to_digest(0, item.key, item.flags, item.labels)));
}

}  // namespace

std::shared_ptr<FolderIndex> FolderIndex::of(const GraphLogin& login,
                                             const std::string& folder_id) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<FolderIndex>> all;
  const std::lock_guard lock(mutex);
  std::erase_if(all, [](const auto& entry) { return entry.second.expired(); });
  auto& known = all[cat(login.url, ' ', lower(login.address), ' ', folder_id)];
  auto index = known.lock();
  if (!index) known = index = std::make_shared<FolderIndex>(folder_id);
  return index;
}

void FolderIndex::doubt(const std::string& id) {
  const std::lock_guard lock(doubts_mutex_);
  doubts_.insert(id);
}

std::unique_lock<std::timed_mutex> FolderIndex::take_turn(const net::Signal& cancel) {
  std::unique_lock turn(turn_, std::defer_lock);
  // By the system's clock, since ThreadSanitizer 14 cannot see a lock taken by the steady one.
  while (!turn.try_lock_until(std::chrono::system_clock::now() + kCancelCheck))
    net::check_cancel(cancel);
  return turn;
}

// One round. It moves the link on only if it gives changes; nothing means "read it all instead".
std::optional<FolderIndex::Changes> FolderIndex::ask(Client& client, Contents& contents) {
  std::unique_lock doubting(doubts_mutex_);
  auto doubts = std::exchange(doubts_, {});
  doubting.unlock();
  try {
    return ask(client, contents, doubts);
  } catch (const Error&) {
    doubting.lock();
    doubts_.merge(doubts);
    throw;
  }
}

std::optional<FolderIndex::Changes> FolderIndex::ask(Client& client, Contents& contents,
                                                     const std::set<std::string>& doubts) {
  std::map<std::string, Report> reports;
  for (const auto& id : doubts) reports[id].doubtful = true;
  const bool is_first = contents.link.starts_with('/');
  auto link = read_delta(client, contents.link, [&](const json::object& message) {
    const auto [entry, is_new] = reports.try_emplace(id_in(text_at(message, "id")));
    auto& report = entry->second;
    report = {Facts::of(message), message.contains("@removed"), !is_new};
    if (const auto held = contents.items.find(entry->first); held != contents.items.end()) {
      report.facts.fill_from(Facts::of(held->second));
    }
    report.doubtful = report.doubtful || (!report.removed && !report.facts.is_whole());
  });
  const auto is_doubtful = [](const auto& entry) { return entry.second.doubtful; };
  if (!is_first && std::ranges::count_if(reports, is_doubtful) > kMostDoubts) return std::nullopt;

  Changes changes;
  for (const auto& [id, report] : reports) {
    auto& item = changes[id];
    if (report.doubtful) {
      item = look_up(client, folder_id_, id);
    } else if (!report.removed && report.facts.arrived >= contents.since) {
      item = item_from(client, id, report.facts);
    }
    if (item && item->arrived < contents.since) item.reset();
  }
  contents.link = std::move(link);
  return changes;
}

// Gives what is new or has other flags, or nothing if a key has gone.
std::optional<std::vector<Item>> FolderIndex::apply(Contents& contents, Changes&& changes) {
  std::vector<Item> changed;
  bool lost = false;
  for (auto& [id, item] : changes) {
    if (const auto held = contents.items.find(id); held != contents.items.end()) {
      const bool stays = item && item->key == held->second.key;
      if (stays && item->flags == held->second.flags && item->labels == held->second.labels)
        continue;
      lost = lost || !stays;
      contents.digest = without(contents.digest, held->second);
      contents.items.erase(held);
    }
    if (!item) continue;
    contents.digest = add_to_digest(contents.digest, item->key, item->flags, item->labels);
    changed.push_back(*item);
    contents.items.emplace(id, std::move(*item));
  }
  return lost ? std::nullopt : std::optional(std::move(changed));
}

// History is bounded here and not by $filter, with which Graph stops at 5,000 messages unannounced.
void FolderIndex::read_all(Client& client, Time since) {
  contents_.reset();
  Contents fresh{cat(folder_path(folder_id_), "/messages/delta?$select=", kMessageFields), since};
  apply(fresh, ask(client, fresh).value());
  contents_ = std::move(fresh);
}

std::optional<Listing> FolderIndex::resume(Client& client, const FolderState& known, Time since) {
  auto cursor = read_cursor(known.cursor);
  Contents unknown{text_at(cursor, "link"), since};
  const auto count = static_cast<std::int64_t>(known.count);
  if (unknown.link.empty() || integer_at(cursor, "since") != to_unix(since) ||
      integer_at(cursor, "count").value_or(count) != count) {
    return std::nullopt;
  }
  auto changes = unless_expired([&] { return ask(client, unknown); });
  if (!changes) return std::nullopt;
  std::vector<Item> changed;
  changed.reserve(changes->size());
  for (auto& [id, item] : *changes) {
    // An edited draft leaves its former key behind.
    if (!item || (item->flags & kDraft) != 0) return std::nullopt;
    changed.push_back(std::move(*item));
  }
  cursor["link"] = unknown.link;
  if (!changed.empty()) cursor["digest"] = cursor["count"] = nullptr;
  return Listing{folder_id_, to_text(cursor), false, oldest_first(std::move(changed))};
}

Listing FolderIndex::list(Client& client, const net::Signal& cancel, const FolderState& known,
                          std::optional<Time> since) {
  const auto turn = take_turn(cancel);
  const auto start = since.value_or(Time::min());
  const bool same_folder = known.validity == folder_id_;
  if (contents_ && start < contents_->since) contents_.reset();
  if (!contents_ && same_folder) {
    if (auto listing = resume(client, known, start)) return std::move(*listing);
  }

  std::optional<Changes> changes;
  if (contents_ && start > contents_->since) {
    Changes outdated;
    for (const auto& [id, item] : contents_->items) {
      if (item.arrived < start) outdated[id].reset();
    }
    apply(*contents_, std::move(outdated));
    contents_->since = start;
  }
  if (contents_) changes = unless_expired([&] { return ask(client, *contents_); });
  std::optional<std::vector<Item>> items;
  if (changes) {
    const bool in_step = same_folder && known.count == contents_->items.size() &&
                         integer_at(read_cursor(known.cursor), "digest") == contents_->digest;
    items = apply(*contents_, std::move(*changes));
    if (!in_step) items.reset();
  } else {
    read_all(client, start);
  }

  const bool complete = !items;
  if (complete) {
    items.emplace().reserve(contents_->items.size());
    for (const auto& [id, item] : contents_->items) items->push_back(item);
  }
  const json::object cursor{{"link", contents_->link},
                            {"since", to_unix(start)},
                            {"count", std::ssize(contents_->items)},
                            {"digest", contents_->digest}};
  return {folder_id_, to_text(cursor), complete, oldest_first(std::move(*items))};
}

std::vector<Item> FolderIndex::find(Client& client, const net::Signal& cancel,
                                    std::span<const std::string> keys) {
  const auto turn = take_turn(cancel);
  std::optional<Changes> changes;
  // One message is always asked about, since a change to it may follow.
  if (contents_ && keys.size() > 1) {
    changes = unless_expired([&] { return ask(client, *contents_); });
  }
  const bool is_current = changes.has_value();
  if (is_current) apply(*contents_, std::move(*changes));
  std::vector<Item> found;
  for (const auto& key : keys) {
    const auto id = id_in(key);
    auto item = is_current && contents_->items.contains(id) ? contents_->items.at(id)
                                                            : look_up(client, folder_id_, id);
    if (item && item->key == key) found.push_back(std::move(*item));
  }
  return found;
}

std::string link_in(std::string_view cursor) { return text_at(read_cursor(cursor), "link"); }

bool has_news(Client& client, std::string& link) {
  bool changed = false;
  const auto next = unless_expired([&] {
    return std::optional(
        read_delta(client, link, [&](const json::object& /*message*/) { changed = true; }));
  });
  if (changed || !next) return true;
  link = *next;
  return false;
}

}  // namespace postern::connectors::graph::mail
