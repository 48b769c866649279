// Lists a Maildir folder while other programs deliver, rename and delete its files.
#include "connectors/local/folder_index.hpp"

#include <boost/algorithm/apply_permutation.hpp>
#include <numeric>

namespace postern::connectors::local {
namespace {

constexpr std::size_t kMaxSuffixes = 16;
constexpr int kRounds = 4;
constexpr std::int64_t kNanoseconds = 1'000'000'000;

// Files with their times. A large folder's listing is the most that a sync holds in memory, so the
// entries are sorted in place.
class Files {
 public:
  std::vector<Entry> entries;

  Time arrived(std::size_t index) const { return from_unix(nanoseconds_[index] / kNanoseconds); }

  // False if the file has just lost this name.
  bool add(int directory, std::string_view name) {
    const auto status = status_of({directory, std::string(name)});
    if (!status) return false;
    const auto seconds = std::clamp<std::int64_t>(status->st_mtime, 0, UINT32_MAX);
    nanoseconds_.push_back(seconds * kNanoseconds + status->st_mtim.tv_nsec);
    entries.push_back({std::string(key_of(name)), flags_of(name)});
    return true;
  }

  // Drops those before `first`, and puts the oldest first. Of a key that was seen twice, the later
  // sight counts.
  void tidy(std::size_t first = 0) {
    std::vector<std::uint32_t> order(entries.size());
    std::iota(order.rbegin(), order.rend(), 0);
    const auto key = [&](std::uint32_t i) { return std::string_view(entries[i].key); };
    const auto current = std::span(order).first(order.size() - first);
    std::ranges::stable_sort(current, {}, key);
    std::vector<bool> dropped(entries.size(), true);
    for (std::size_t i = 0; i < current.size(); ++i)
      dropped[current[i]] = i > 0 && key(current[i]) == key(current[i - 1]);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t i) {
      return std::pair<bool, std::int64_t>(dropped[i], nanoseconds_[i]);
    });
    nanoseconds_ = mapped(order, [&](std::uint32_t i) { return nanoseconds_[i]; });
    boost::algorithm::apply_permutation(entries, order);
    entries.resize(std::ranges::count(dropped, false));
    nanoseconds_.resize(entries.size());
  }

 private:
  std::vector<std::int64_t> nanoseconds_;
};

std::int64_t hash_of(std::string_view key) { return add_to_digest(0, key, 0) >> 8; }

// Tells the state of the folder's two directories, and is empty while it cannot: a second change
// within a tick of the disk's clock would leave their times as they are.
std::string stamp_of(const Maildir& maildir) {
  const auto settled = std::time(nullptr) - 2;
  std::string stamp;
  for (const auto* directory : {&maildir.fresh, &maildir.cur}) {
    struct stat status{};
    if (fstat(directory->get(), &status) != 0 || status.st_ctime > settled) return {};
    stamp += cat(status.st_ino, ' ', status.st_ctime, '.', status.st_ctim.tv_nsec, ' ');
  }
  return stamp;
}

}  // namespace

Listing FolderIndex::list(const Maildir& maildir, const std::optional<Cursor>& old,
                          std::optional<Time> since) {
  auto cursor = old.value_or(Cursor());
  std::optional<std::vector<Entry>> changes;
  const auto stamp = stamp_of(maildir);
  const bool untouched = old && !stamp.empty() && std::pair(stamp, old->digest) == listed_;
  if (!untouched && old && old->digest == digest_of_marks_) {
    changes = read_changes(maildir, cursor);
  } else if (untouched || (old && old->digest == read_digest(maildir))) {
    changes.emplace();
  }
  Listing listing{.complete = !changes};
  if (!changes) cursor = Cursor::start(since);
  listing.entries = changes ? std::move(*changes) : read_all(maildir, cursor);
  listing.cursor = cursor.str();
  digest_reported_ = cursor.digest;
  listed_ = {stamp, cursor.digest};
  return listing;
}

bool FolderIndex::has_news(const Maildir& maildir) {
  const auto digest = read_digest(maildir);
  return std::exchange(digest_reported_, digest) != digest;
}

std::int64_t FolderIndex::read_digest(const Maildir& maildir) {
  std::int64_t digest = 0;
  for_each_file(maildir, [&](int, std::string_view name) {
    const auto key = key_of(name);
    digest = add_to_digest(digest, key, flags_of(name));
    const auto suffix = name.substr(key.size());
    if (suffixes_.size() < kMaxSuffixes && !contains(suffixes_, suffix)) {
      suffixes_.emplace_back(suffix);
    }
  });
  return digest;
}

// Nothing if a file seems to be gone.
std::optional<std::vector<Entry>> FolderIndex::read_changes(const Maildir& maildir,
                                                            Cursor& cursor) {
  Files changed;
  std::vector<bool> seen(marks_.size());
  std::int64_t digest = 0;
  bool steady = true;
  const auto find = [this](std::string_view key) {
    const Mark wanted{hash_of(key)};
    const auto found = std::lower_bound(marks_.begin(), marks_.end(), wanted);
    return found != marks_.end() && found->key_hash == wanted.key_hash ? &*found : nullptr;
  };
  for_each_file(maildir, [&](int directory, std::string_view name) {
    const auto flags = flags_of(name);
    digest = add_to_digest(digest, key_of(name), flags);
    const auto* mark = find(key_of(name));
    if (mark != nullptr) seen[mark - marks_.data()] = true;
    if (mark == nullptr || mark->flags != flags) steady &= changed.add(directory, name);
  });
  if (!steady || contains(seen, false)) return std::nullopt;

  changed.tidy();
  std::vector<Entry> entries;
  std::vector<Mark> arrivals;
  for (std::size_t i = 0; i < changed.entries.size(); ++i) {
    const auto& [key, flags, labels] = changed.entries[i];
    auto* mark = find(key);
    if (mark != nullptr) mark->flags = flags;
    if (mark == nullptr) arrivals.push_back({hash_of(key), flags});
    if (!cursor.admits(changed.arrived(i))) continue;
    if (mark == nullptr) cursor.add(key, flags, changed.arrived(i));
    entries.push_back(changed.entries[i]);
  }
  for (const auto& mark : arrivals) marks_.push_back(mark);
  if (!arrivals.empty()) std::sort(marks_.begin(), marks_.end());
  digest_of_marks_ = cursor.digest = digest;
  return entries;
}

// A file that is renamed while its directory is read may be missed, and would count as gone. So
// the reading is repeated until it is confirmed; failing that, what any round saw stays in.
std::vector<Entry> FolderIndex::read_all(const Maildir& maildir, Cursor& cursor) {
  Files files;
  std::int64_t digest = 0;
  bool confirmed = false;
  for (int round = 0; round < kRounds && !confirmed; ++round) {
    const auto earlier = files.entries.size();
    digest = 0;
    for_each_file(maildir, [&](int directory, std::string_view name) {
      if (!files.add(directory, name)) return;
      digest = add_to_digest(digest, key_of(name), flags_of(name));
    });
    confirmed = digest == read_digest(maildir);
    files.tidy(confirmed ? earlier : 0);
  }
  auto& entries = files.entries;
  marks_.clear();
  marks_.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Entry& entry = entries[i];
    marks_.push_back({hash_of(entry.key), entry.flags});
    if (cursor.admits(files.arrived(i))) {
      cursor.add(entry.key, entry.flags, files.arrived(i));
    } else {
      entry.key.clear();
    }
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.key.empty(); });
  std::sort(marks_.begin(), marks_.end());
  // An unconfirmed listing must not pass for an unchanged folder next time.
  digest_of_marks_ = cursor.digest = confirmed ? digest : ~digest;
  return std::move(entries);
}

}  // namespace postern::connectors::local
