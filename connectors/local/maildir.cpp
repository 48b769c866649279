// A Mailbox in a Maildir. Other programs deliver, rename and delete its files at any time.
#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <set>

#include "connectors/folder_names.hpp"
#include "connectors/local/folder_index.hpp"
#include "connectors/mailbox.hpp"

namespace postern::connectors::local {
namespace {

constexpr std::string_view kValidity = "1";  // A Maildir never gives a name to a second message.
constexpr int kTries = 4;                    // Against files that are renamed under our hands.
// inotify may be used up, and sees nothing that another machine does to a network disk.
constexpr Seconds kPollWithInotify{60};
constexpr Seconds kPollWithout{2};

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
    const auto old = known.validity == kValidity ? Cursor::resume(known, since) : std::nullopt;
    auto listing = indexes_[folder].list(maildir, old, since);
    listing.validity = kValidity;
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
      if (indexes_[folder].has_news(maildir)) return true;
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

  // Trying the usual endings spares a large folder from being read for every batch.
  std::optional<File> guess(const Maildir& maildir, const std::string& key) {
    for (const auto* directory : {&maildir.cur, &maildir.fresh}) {
      for (const auto& suffix : indexes_[maildir.name].suffixes()) {
        File file{directory->get(), key + suffix};
        if (status_of(file)) return file;
      }
    }
    return std::nullopt;
  }

  // Offers each key's file to `use`, which says false if the file has just lost that name.
  // Returns how many keys have no file.
  std::size_t with_files(const Maildir& maildir, std::span<const std::string> keys,
                         const std::function<bool(const File&)>& use) {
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
              Flags add, Flags remove) {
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
  std::map<std::string, FolderIndex> indexes_;
};

}  // namespace
}  // namespace postern::connectors::local

namespace postern::connectors {

std::unique_ptr<Mailbox> open_maildir(std::string path) {
  return std::make_unique<local::MaildirMailbox>(std::move(path));
}

}  // namespace postern::connectors
