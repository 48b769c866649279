// A Mailbox in a Maildir. Other programs deliver, rename and delete its files at any time, and
// whoever sends mail chooses what is in them.
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <set>

#include "connectors/cursor.hpp"
#include "connectors/folder_names.hpp"
#include "connectors/local/tree.hpp"
#include "connectors/mailbox.hpp"

namespace postern::connectors::local {
namespace {

constexpr std::string_view kValidity = "1";  // A Maildir never gives a name to a second message.
constexpr std::size_t kMaxSuffixes = 16;
constexpr int kTries = 4;  // Against files that are renamed under our hands.
// inotify may be used up, and sees nothing that another machine does to a network disk.
constexpr Seconds kPollWithInotify{60};
constexpr Seconds kPollWithout{2};

constexpr std::array<std::pair<Flag, char>, 5> kLetters = {
    {{kDraft, 'D'}, {kFlagged, 'F'}, {kAnswered, 'R'}, {kSeen, 'S'}, {kDeleted, 'T'}}};

// A file's name is KEY or KEY:2,LETTERS.
std::string_view key_of(std::string_view name) { return name.substr(0, name.find(':')); }

std::string_view letters_of(std::string_view name) {
  const auto suffix = name.substr(key_of(name).size());
  return suffix.starts_with(":2,") ? suffix.substr(3) : "";
}

Flags flags_of(std::string_view name) {
  const auto letters = letters_of(name);
  Flags flags = 0;
  for (const auto& [flag, letter] : kLetters) {
    if (contains(letters, letter)) flags |= flag;
  }
  return flags;
}

// Letters that mean something only to other programs stay.
std::string name_with(std::string_view key, std::string letters, Flags flags) {
  for (const auto& [flag, letter] : kLetters) {
    std::erase(letters, letter);
    if ((flags & flag) != 0) letters += letter;
  }
  std::sort(letters.begin(), letters.end());
  return cat(key, ":2,", letters);
}

std::string new_key() {
  std::string random(12, '\0');
  if (getrandom(random.data(), random.size(), 0) != std::ssize(random)) {
    throw disk_error("read", "the system's random numbers");
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(now).count();
  return cat(micros / 1'000'000, ".M", cat(1'000'000 + micros % 1'000'000).substr(1), "R",
             hex(random), ".postern");
}

struct File {
  int directory = -1;
  std::string name;
};

// new/ comes first, so that a file on its way to cur/ is seen twice rather than never.
void for_each_file(const Maildir& maildir, const std::function<void(int, std::string_view)>& each) {
  for (const auto* directory : {&maildir.fresh, &maildir.cur}) {
    for_each_name(*directory, Kind::file, maildir.path, [&](std::string_view name) {
      if (!name.starts_with('.') && !name.starts_with(':')) each(directory->get(), name);
    });
  }
}

std::optional<struct stat> status_of(const File& file) {
  struct stat status {};
  if (fstatat(file.directory, file.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
      !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return status;
}

// Reads on until `bytes` has `size` bytes or the file ends.
void read_up_to(const Descriptor& file, std::size_t size, std::string& bytes,
                const std::string& path) {
  auto filled = bytes.size();
  bytes.resize(size);
  while (filled < size) {
    const auto count = read(file.get(), &bytes[filled], size - filled);
    if (count < 0 && errno != EINTR) throw disk_error("read", path);
    if (count == 0) break;
    if (count > 0) filled += count;
  }
  bytes.resize(filled);
}

std::string read_header(const Descriptor& file, std::size_t most, const std::string& path) {
  std::string bytes;
  for (std::size_t size = 16384;; size *= 4) {
    read_up_to(file, std::min(size, most), bytes, path);
    const auto end = std::min(bytes.find("\n\n"), bytes.find("\n\r\n"));
    if (end != std::string::npos) return bytes.substr(0, bytes.find('\n', end + 1) + 1);
    if (bytes.size() < size) return bytes;
  }
}

// Nothing if the file is no longer there under this name.
std::optional<Fetched> read_message(const File& file, std::size_t most, const std::string& folder) {
  const auto path = cat(file.name, " in ", folder);
  const Descriptor opened(
      openat(file.directory, file.name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!opened && (errno == ENOENT || errno == ELOOP)) return std::nullopt;
  struct stat status {};
  if (!opened || fstat(opened.get(), &status) != 0) throw disk_error("read", path);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  Fetched message{.key = std::string(key_of(file.name)),
                  .flags = flags_of(file.name),
                  .arrived = from_unix(status.st_mtime),
                  .size = static_cast<std::uint64_t>(status.st_size)};
  if (message.size <= most) {
    read_up_to(opened, message.size, message.bytes, path);
  } else {
    message.extent = Extent::header;
    message.bytes = read_header(opened, most, path);
  }
  return message;
}

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return fsync(file.get()) == 0;
}

struct Dated {
  std::int64_t arrived = 0;  // In nanoseconds.
  Entry entry;
};

class MaildirMailbox final : public Mailbox {
 public:
  explicit MaildirMailbox(std::string path) : tree_(std::move(path)) {}

  std::vector<Folder> folders() override {
    net::check_cancel(cancel_);
    return tree_.refresh();
  }

  void create_folder(const Folder& folder) override {
    net::check_cancel(cancel_);
    tree_.create(folder.name);
  }

  Listing list(const std::string& folder, const FolderState& known,
               std::optional<Time> since) override {
    const auto maildir = open(folder);
    Listing listing{.validity = std::string(kValidity)};
    auto cursor = known.validity == kValidity ? Cursor::resume(known, since) : std::nullopt;
    if (!cursor || cursor->digest != digest_of(maildir)) {
      cursor = Cursor::start(since);
      listing.entries = read_entries(maildir, *cursor);
      listing.complete = true;
    }
    listed_[folder] = cursor->digest;
    listing.cursor = cursor->str();
    return listing;
  }

  void fetch(const std::string& folder, const std::string& validity,
             std::span<const std::string> keys, const FetchLimits& limits,
             const std::function<void(Fetched)>& each) override {
    const auto maildir = open(folder, validity);
    std::optional<Error> unreadable;  // One such file must not keep the others back.
    with_files(maildir, keys, [&](const File& file) {
      std::optional<Fetched> message;
      try {
        message = read_message(file, limits.most, maildir.path);
      } catch (const Error& error) {
        unreadable = error;
        return true;
      }
      if (!message) return false;
      each(std::move(*message));
      return true;
    });
    if (unreadable) throw Error(*unreadable);
  }

  void append(const std::string& folder, std::string_view bytes, Flags flags) override {
    const auto maildir = open(folder);
    const auto tmp = maildir.open_tmp();
    const auto key = new_key();
    const Descriptor file(
        openat(tmp.get(), key.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    const auto& target = flags == 0 ? maildir.fresh : maildir.cur;
    const auto name = flags == 0 ? key : name_with(key, "", flags);
    if (!file || !write_all(file, bytes) ||
        renameat(tmp.get(), key.c_str(), target.get(), name.c_str()) != 0) {
      const int cause = errno;
      unlinkat(tmp.get(), key.c_str(), 0);
      errno = cause;
      throw disk_error("add a message to", maildir.path);
    }
    fsync(target.get());
  }

  void set_flags(const Location& where, Flags add, Flags remove) override {
    const auto maildir = open(where.folder, where.validity);
    rename(maildir, where, maildir, where.key, add, remove);
  }

  void move(const Location& where, const std::string& folder) override {
    // A key may hold the UID that mbsync or Dovecot gave it, which is wrong in another folder.
    const auto key = folder == where.folder ? where.key : new_key();
    rename(open(where.folder, where.validity), where, open(folder), key, 0, 0);
  }

  void remove(const Location& where) override {
    const auto maildir = open(where.folder, where.validity);
    with_files(maildir, {&where.key, 1}, [&](const File& file) {
      if (unlinkat(file.directory, file.name.c_str(), 0) == 0) return true;
      if (errno != ENOENT) throw disk_error("remove a message from", maildir.path);
      return false;
    });
  }

  bool wait(const std::string& folder, Seconds timeout) override {
    const auto deadline = net::after(timeout);
    for (;;) {
      const auto maildir = open(folder);
      if (wake_.take()) return false;
      const bool notified = watch(maildir);  // Before looking, so that nothing falls between.
      const auto digest = digest_of(maildir);
      const auto [last, is_first] = listed_.emplace(folder, digest);
      if (std::exchange(last->second, digest) != digest || is_first) return true;
      std::array watched = {pollfd{wake_.fd(), POLLIN, 0}, pollfd{inotify_.get(), POLLIN, 0}};
      const auto until = std::min(deadline, net::after(notified ? kPollWithInotify : kPollWithout));
      if (!net::poll_until(watched, until, &cancel_) && until == deadline) return false;
    }
  }

  void wake() override { wake_.raise(); }
  void cancel() override { cancel_.raise(); }

 private:
  Maildir open(const std::string& folder, std::string_view validity = kValidity) {
    net::check_cancel(cancel_);
    if (validity != kValidity) throw folder_renumbered(folder);
    return tree_.open(folder);
  }

  // Of all files, whatever their age: that needs only their names.
  std::int64_t digest_of(const Maildir& maildir) {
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

  // A file that is renamed while its directory is read may be missed, and would count as gone. So
  // the reading is repeated until it is confirmed, and what any round saw stays in.
  std::vector<Entry> read_entries(const Maildir& maildir, Cursor& cursor) {
    std::vector<Dated> files;
    std::int64_t digest = 0;
    bool confirmed = false;
    for (int round = 0; round < kTries && !confirmed; ++round) {
      net::check_cancel(cancel_);
      const auto earlier = std::ssize(files);
      digest = collect(maildir, files);
      confirmed = digest == digest_of(maildir);
      if (confirmed) files.erase(files.begin(), files.begin() + earlier);
      keep_last_of_each(files);
    }
    std::stable_sort(files.begin(), files.end(),
                     [](const Dated& a, const Dated& b) { return a.arrived < b.arrived; });
    std::vector<Entry> entries;
    entries.reserve(files.size());
    for (auto& [nanoseconds, entry] : files) {
      const Time arrived(std::chrono::floor<Seconds>(std::chrono::nanoseconds(nanoseconds)));
      if (!cursor.admits(arrived)) continue;
      cursor.add(entry.key, entry.flags, arrived);
      entries.push_back(std::move(entry));
    }
    cursor.digest = confirmed ? digest : ~digest;  // The next listing must not trust a guess.
    return entries;
  }

  static std::int64_t collect(const Maildir& maildir, std::vector<Dated>& files) {
    std::int64_t digest = 0;
    for_each_file(maildir, [&](int directory, std::string_view name) {
      const auto status = status_of({directory, std::string(name)});
      if (!status) return;
      const auto seconds = std::clamp<std::int64_t>(status->st_mtime, 0, UINT32_MAX);
      files.push_back({seconds * 1'000'000'000 + status->st_mtim.tv_nsec,
                       {std::string(key_of(name)), flags_of(name)}});
      digest = add_to_digest(digest, key_of(name), flags_of(name));
    });
    return digest;
  }

  static void keep_last_of_each(std::vector<Dated>& files) {
    std::stable_sort(files.begin(), files.end(),
                     [](const Dated& a, const Dated& b) { return a.entry.key < b.entry.key; });
    const auto same = [](const Dated& a, const Dated& b) { return a.entry.key == b.entry.key; };
    files.erase(files.begin(), std::unique(files.rbegin(), files.rend(), same).base());
  }

  // Trying the usual endings spares a large folder from being read for every batch.
  std::optional<File> guess(const Maildir& maildir, const std::string& key) const {
    for (const auto* directory : {&maildir.cur, &maildir.fresh}) {
      for (const auto& suffix : suffixes_) {
        File file{directory->get(), key + suffix};
        if (status_of(file)) return file;
      }
    }
    return std::nullopt;
  }

  // Offers each key's file to `use`, which says false if the file has just lost that name.
  // Returns how many keys have no file.
  std::size_t with_files(const Maildir& maildir, std::span<const std::string> keys,
                         const std::function<bool(const File&)>& use) const {
    std::set<std::string, std::less<>> missing;
    for (const auto& key : keys) {
      net::check_cancel(cancel_);
      if (key.empty() || key.starts_with('.') ||
          key.find_first_of(std::string_view("/:\0", 3)) != std::string::npos) {
        throw invalid(cat(in_quotes(key), " is not the name of a message in a Maildir."));
      }
      const auto file = guess(maildir, key);
      if (!file || !use(*file)) missing.insert(key);
    }
    for (int round = 0; round < kTries && !missing.empty(); ++round) {
      std::map<std::string, File> found;
      for_each_file(maildir, [&](int directory, std::string_view name) {
        if (!missing.contains(key_of(name))) return;
        found[std::string(key_of(name))] = {directory, std::string(name)};
      });
      for (const auto& [key, file] : found) {
        net::check_cancel(cancel_);
        if (use(file)) missing.erase(key);
      }
      if (found.empty() && round > 0) break;
    }
    return missing.size();
  }

  void rename(const Maildir& from, const Location& where, const Maildir& to, const std::string& key,
              Flags add, Flags remove) const {
    const auto missing = with_files(from, {&where.key, 1}, [&](const File& file) {
      const auto name =
          name_with(key, std::string(letters_of(file.name)), (flags_of(file.name) | add) & ~remove);
      if (renameat(file.directory, file.name.c_str(), to.cur.get(), name.c_str()) == 0) return true;
      if (errno != ENOENT) throw disk_error("rename a message in", from.path);
      return false;
    });
    if (missing > 0) throw no_such_message(where.folder);
  }

  // False if inotify cannot be had.
  bool watch(const Maildir& maildir) {
    if (!inotify_) inotify_ = Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    bool watching = true;
    for (const auto* directory : {&maildir.fresh, &maildir.cur}) {
      const auto path = cat("/proc/self/fd/", directory->get());
      watching = inotify_add_watch(inotify_.get(), path.c_str(),
                                   IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF) >= 0 &&
                 watching;
    }
    std::array<char, 4096> events{};
    while (read(inotify_.get(), events.data(), events.size()) > 0) {
    }
    return watching;
  }

  Tree tree_;
  net::Signal cancel_;
  net::Signal wake_;
  Descriptor inotify_;
  Strings suffixes_ = {":2,S", ":2,", ""};
  std::map<std::string, std::int64_t> listed_;  // Each folder's digest when it was last reported.
};

}  // namespace
}  // namespace postern::connectors::local

namespace postern::connectors {

std::unique_ptr<Mailbox> open_maildir(std::string path) {
  return std::make_unique<local::MaildirMailbox>(std::move(path));
}

}  // namespace postern::connectors
