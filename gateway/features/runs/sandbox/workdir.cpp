// The agent chose all that the copy holds when it is compared: names, links, modes, depth, and
// sizes, which holes and hard links make larger than any disk.
#include "gateway/features/runs/sandbox/workdir.hpp"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "gateway/features/runs/sandbox/protocol.hpp"

namespace postern::sandbox {
namespace {

using Type = Entry::Type;

constexpr std::size_t kLongestPath = 1024;
constexpr std::int64_t kLargestShownOriginal = 2 << 20;

// Root's sandboxes run as another user, and only that user can make files in them.
class ActingAs : boost::noncopyable {
 public:
  explicit ActingAs(const struct stat& owner)
      : group_(::setfsgid(owner.st_gid)), user_(::setfsuid(owner.st_uid)) {}
  ~ActingAs() {
    ::setfsuid(static_cast<uid_t>(user_));
    ::setfsgid(static_cast<gid_t>(group_));
  }

 private:
  int group_, user_;
};

struct statvfs space_of(const Tree& tree) {
  struct statvfs space{};
  ::fstatvfs(tree.folder(".").get(), &space);
  return space;
}

std::string why_left_out(const Change& change) {
  if (change.path.size() > kLongestPath) return "Its path is too long.";
  if (change.after.type == Type::link) return "Postern writes no links.";
  if (change.after.type == Type::special) return "It is neither a file nor a folder.";
  return "";
}

// Git rewrites its index whenever it looks at a copy, whose files have other inode numbers.
void drop_refreshed_index(std::vector<Change>& changes) {
  const auto in_git = [](const Change& change) { return is_within(change.path, ".git"); };
  if (std::ranges::count_if(changes, in_git) != 1) return;
  std::erase_if(changes, [](const Change& change) {
    return change.path == ".git/index" && change.before.type == change.after.type;
  });
}

std::string new_folder(const std::string& home) {
  // A service's shared folder has no key, and does not outlast the service.
  if (exists(home + "/key")) ::mkdir(cat(home, "/kept").c_str(), 0700);
  for (auto path : {cat(home, "/kept/XXXXXX"), std::string("/tmp/postern-kept-XXXXXX")}) {
    if (::mkdtemp(path.data()) != nullptr) return path;
  }
  throw file_error("make a folder in", home);
}

}  // namespace

Workdir::Workdir(std::string folder, Descriptor copy, const Strings& kept_out)
    : folder_(std::move(folder)),
      original_(Tree::at(folder_)),
      copy_(std::move(copy)),
      owner_(copy_.status(".")) {
  for (const auto& path : kept_out) kept_out_[path] = copy_.read(path);
  try {
    original_.walk([this](const auto& path, const auto& status) { return copy_in(path, status); });
  } catch (const Error&) {
    if (space_of(copy_).f_bavail > 0) throw;
    throw Error(Code::too_large,
                cat(folder_, " is too large for its private copy, so nothing was run. Raise ",
                    "--disk, or name its large folders with --read, which copies nothing."));
  }
}

bool Workdir::copy_in(const std::string& path, const struct stat& status) {
  if (kept_out_.contains(path)) return false;
  const auto type = Entry::of(status).type;
  const auto probe = type == Type::folder ? path + "/." : path;
  if (type == Type::special || path.size() > kLongestPath ||
      (type != Type::link && !original_.open(probe, O_RDONLY | O_NONBLOCK))) {
    skipped_.push_back(path);
    kept_out_[path] = {};
    return false;
  }
  if (type == Type::file) {
    copy_file(path, status);
    return false;
  }
  std::string target;
  base_[path] = original_.read(path, [&](auto bytes) { target = bytes; });
  const ActingAs agent(owner_);
  const auto parent = copy_.folder(parent_of(path));
  const auto name = name_of(path);
  const int result = type == Type::link ? ::symlinkat(target.c_str(), parent.get(), name.c_str())
                                        : ::mkdirat(parent.get(), name.c_str(), 0755);
  if (result != 0 && errno != EEXIST) throw file_error("copy", path);
  return true;
}

void Workdir::copy_file(const std::string& path, const struct stat& status) {
  Descriptor file;
  {
    const ActingAs agent(owner_);
    file = copy_.open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  }
  if (!file) throw file_error("copy", path);
  base_[path] = original_.read(path, [&](auto bytes) { write_all(file, bytes, path); });
  const ActingAs agent(owner_);
  const std::array times{status.st_atim, status.st_mtim};
  if (::fchmod(file.get(), (status.st_mode & 0777) | S_IRUSR) != 0 ||
      ::futimens(file.get(), times.data()) != 0) {
    throw file_error("copy", path);
  }
}

// With a hash only where nothing else tells it from what was there before.
Entry Workdir::present(const std::string& path, const struct stat& status,
                       const Entry& before) const {
  auto entry = Entry::of(status);
  const mode_t needed = entry.type == Type::folder ? S_IRUSR | S_IXUSR : S_IRUSR;
  if (entry.type != Type::link && (status.st_mode & needed) != needed) {
    const ActingAs agent(owner_);
    // If this fails, so does the reading, which names the file.
    [[maybe_unused]] const int changed =
        ::fchmodat(copy_.folder(parent_of(path)).get(), name_of(path).c_str(),
                   (status.st_mode & 0777) | needed, 0);
  }
  return entry.type == before.type && entry.size == before.size ? copy_.read(path) : entry;
}

ChangeSet Workdir::changes() const {
  copy_.allow_owner();
  ChangeSet set{folder_};
  auto gone = base_;
  copy_.walk([&](const std::string& path, const struct stat& status) {
    const auto barred = kept_out_.find(path);
    auto known = gone.extract(path);
    Change change{path, barred != kept_out_.end() ? barred->second
                        : known                   ? known.mapped()
                                                  : Entry()};
    change.after = present(path, status, change.before);
    change.left_out = why_left_out(change);
    if (change.after == change.before) return barred == kept_out_.end();
    if (barred != kept_out_.end()) {
      change.before = {};
      change.left_out = "Something that was kept from the agent is at this path.";
    }
    set.changes.push_back(std::move(change));
    return set.changes.back().left_out.empty();
  });
  for (const auto& [path, entry] : gone) set.changes.push_back({path, entry});
  std::ranges::sort(set.changes, [](const Change& a, const Change& b) { return a.path < b.path; });
  drop_refreshed_index(set.changes);
  return set;
}

void Workdir::load(ChangeSet& set) const {
  std::int64_t room = ChangeSet::kMostBytes;
  for (const auto& change : set.changes) {
    if (change.writes_file() || change.after.type == Type::link) room -= change.after.size;
    if (room >= 0 && set.changes.size() <= ChangeSet::kMostChanges) continue;
    throw Error(Code::too_large, cat("One action holds at most ", ChangeSet::kMostChanges,
                                     " changes and ", ChangeSet::kMostBytes >> 20, " MiB."));
  }
  for (auto& change : set.changes) {
    if (change.writes_file() || change.after.type == Type::link) {
      change.after = copy_.read(change.path, [&](auto bytes) { change.new_bytes += bytes; });
    }
    if (!change.left_out.empty()) continue;
    auto& old = change.old_bytes;
    const auto most = std::min(room, kLargestShownOriginal);
    const auto found = original_.read(change.path, [&](auto bytes) {
      if (std::ssize(old) <= most) old += bytes;
    });
    change.stale = found != change.before;
    if (change.stale || std::ssize(old) > most || !is_text(old)) old.clear();
    room -= std::ssize(old);
  }
}

std::string keep(const ChangeSet& set, const std::string& home, const Tree* source) {
  auto place = new_folder(home);
  // Twice what the copy can hold, since holes and hard links take no room there.
  auto room =
      source == nullptr
          ? ChangeSet::kMostBytes
          : static_cast<std::int64_t>(2 * space_of(*source).f_blocks * space_of(*source).f_frsize);
  auto list = cat("Changes to ", shown_path(set.folder), ", which nobody has reviewed.\n");
  for (const auto& change : set.changes) {
    const bool saved = change.writes_file() && change.after.size <= room;
    if (change.after.type == Type::folder && change.left_out.empty()) continue;
    list += cat(saved                             ? "in files/: "
                : change.after.type == Type::none ? "deleted:   "
                                                  : "not kept:  ",
                shown_path(change.path), '\n');
    if (!saved) continue;
    room -= change.after.size;
    const auto path = cat(place, "/files/", change.path);
    make_folder(parent_of(path));
    const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file) throw file_error("write", path);
    const auto write = [&](std::string_view bytes) { write_all(file, bytes, path); };
    source == nullptr ? write(change.new_bytes)
                      : static_cast<void>(source->read(change.path, write));
  }
  write_file(place + "/changes.txt", list);
  return place;
}

}  // namespace postern::sandbox
