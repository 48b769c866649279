// Lists a Maildir folder while other programs deliver, rename and delete its files.
#include "connectors/local/folder_index.hpp"

namespace postern::connectors::local {
namespace {

constexpr std::size_t kMaxSuffixes = 16;
constexpr int kRounds = 4;
constexpr std::int64_t kNanoseconds = 1'000'000'000;

struct Dated {
  std::int64_t nanoseconds = 0;
  Entry entry;

  Time arrived() const { return from_unix(nanoseconds / kNanoseconds); }
};

std::int64_t hash_of(std::string_view key) { return add_to_digest(0, key, 0); }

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

// False if the file has just lost this name.
bool add_dated(std::vector<Dated>& files, int directory, std::string_view name) {
  const auto status = status_of({directory, std::string(name)});
  if (!status) return false;
  const auto seconds = std::clamp<std::int64_t>(status->st_mtime, 0, UINT32_MAX);
  files.push_back({seconds * kNanoseconds + status->st_mtim.tv_nsec,
                   {std::string(key_of(name)), flags_of(name)}});
  return true;
}

// Puts the oldest first. Of a key that was seen twice, the later sight counts.
void tidy(std::vector<Dated>& files) {
  std::ranges::stable_sort(
      files, [](const Dated& a, const Dated& b) { return a.entry.key < b.entry.key; });
  const auto same = [](const Dated& a, const Dated& b) { return a.entry.key == b.entry.key; };
  files.erase(files.begin(), std::unique(files.rbegin(), files.rend(), same).base());
  std::ranges::stable_sort(
      files, [](const Dated& a, const Dated& b) { return a.nanoseconds < b.nanoseconds; });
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
  std::vector<Dated> changed;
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
    if (mark == nullptr || mark->flags != flags) steady &= add_dated(changed, directory, name);
  });
  if (!steady || contains(seen, false)) return std::nullopt;

  tidy(changed);
  std::vector<Entry> entries;
  std::vector<Mark> arrivals;
  for (const auto& file : changed) {
    const auto& [key, flags, labels] = file.entry;
    auto* mark = find(key);
    if (mark != nullptr) mark->flags = flags;
    if (mark == nullptr) arrivals.push_back({hash_of(key), flags});
    if (!cursor.admits(file.arrived())) continue;
    if (mark == nullptr) cursor.add(key, flags, file.arrived());
    entries.push_back(file.entry);
  }
  for (const auto& mark : arrivals) marks_.push_back(mark);
  if (!arrivals.empty()) std::sort(marks_.begin(), marks_.end());
  digest_of_marks_ = cursor.digest = digest;
  return entries;
}

// A file that is renamed while its directory is read may be missed, and would count as gone. So
// the reading is repeated until it is confirmed; failing that, what any round saw stays in.
std::vector<Entry> FolderIndex::read_all(const Maildir& maildir, Cursor& cursor) {
  std::vector<Dated> files;
  std::int64_t digest = 0;
  bool confirmed = false;
  for (int round = 0; round < kRounds && !confirmed; ++round) {
    const auto earlier = std::ssize(files);
    digest = 0;
    for_each_file(maildir, [&](int directory, std::string_view name) {
      if (!add_dated(files, directory, name)) return;
      digest = add_to_digest(digest, key_of(name), flags_of(name));
    });
    confirmed = digest == read_digest(maildir);
    if (confirmed) files.erase(files.begin(), files.begin() + earlier);
    tidy(files);
  }
  std::vector<Entry> entries;
  entries.reserve(files.size());
  marks_.clear();
  marks_.reserve(files.size());
  for (auto& file : files) {
    marks_.push_back({hash_of(file.entry.key), file.entry.flags});
    if (!cursor.admits(file.arrived())) continue;
    cursor.add(file.entry.key, file.entry.flags, file.arrived());
    entries.push_back(std::move(file.entry));
  }
  std::sort(marks_.begin(), marks_.end());
  // An unconfirmed listing must not pass for an unchanged folder next time.
  digest_of_marks_ = cursor.digest = confirmed ? digest : ~digest;
  return entries;
}

}  // namespace postern::connectors::local
