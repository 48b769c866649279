// Finds Maildirs under a root that the owner named. Other programs write there too, and the names
// of new folders may come from an agent.
#include "connectors/local/tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <memory>

#include "connectors/exchange_folders.hpp"
#include "connectors/folder_names.hpp"

namespace postern::connectors::local {
namespace {

constexpr std::size_t kMaxDepth = 10;
constexpr std::array<const char*, 3> kOwnDirectories = {"tmp", "new", "cur"};

// Nothing if there is no such directory. Any other failure must not pass for a deleted folder.
Descriptor open_below(const Descriptor& parent, const std::string& name, const std::string& path) {
  Descriptor directory(
      openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!directory && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) {
    throw disk_error("open", cat(path, "/", name));
  }
  return directory;
}

Descriptor make_below(const Descriptor& parent, const std::string& name, const std::string& path) {
  if (mkdirat(parent.get(), name.c_str(), 0700) != 0 && errno != EEXIST) {
    throw disk_error("create", cat(path, "/", name));
  }
  auto directory = open_below(parent, name, path);
  if (!directory) throw disk_error("open", cat(path, "/", name));
  return directory;
}

bool is_kind(int directory, const dirent& entry, Kind kind) {
  auto type = entry.d_type;
  struct stat status{};
  if (type == DT_UNKNOWN && fstatat(directory, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
    type = IFTODT(status.st_mode);
  }
  return type == (kind == Kind::file ? DT_REG : DT_DIR);
}

bool is_maildir(const Descriptor& directory, const std::string& path) {
  return open_below(directory, "cur", path) && open_below(directory, "new", path);
}

std::string path_text(const std::string& root, const Strings& path) {
  return path.empty() ? root : cat(root, "/", join(path, "/"));
}

}  // namespace

Error disk_error(std::string_view action, const std::string& path) {
  const int number = errno;
  return {
      Code::upstream,
      cat("Cannot ", action, " ", in_quotes(path), ": ", net::describe_errno(number), ". ",
          number == ENOSPC || number == EDQUOT ? "Free some space on the disk."
                                               : "Check the path, and that this user may use it.")};
}

void for_each_name(const Descriptor& directory, Kind kind, const std::string& path,
                   const std::function<void(std::string_view)>& each) {
  Descriptor own(openat(directory.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> names(own ? fdopendir(own.get()) : nullptr, closedir);
  if (!names) throw disk_error("read", path);
  own.release();
  for (;;) {
    errno = 0;
    const dirent* entry = readdir(names.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && is_kind(directory.get(), *entry, kind)) each(name);
  }
  if (errno != 0) throw disk_error("read", path);
}

Descriptor Maildir::open_tmp() const { return make_below(top, "tmp", path); }

Descriptor Tree::open_root() const {
  Descriptor root(::open(root_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!root) throw disk_error("open the Maildir", root_);
  return root;
}

Descriptor Tree::open_path(const Strings& path) const {
  auto directory = open_root();
  for (const auto& name : path) {
    if (directory) directory = open_below(directory, name, root_);
  }
  return directory;
}

// Maildir++ writes Work/Plans as .Work.Plans at the top. mbsync writes Work/Plans or Work/.Plans.
void Tree::explore(const Descriptor& directory, const Strings& path, const std::string& prefix) {
  const auto here = path_text(root_, path);
  Strings children;
  for_each_name(directory, Kind::directory, here, [&children](std::string_view name) {
    if (!contains(kOwnDirectories, name) && name != "lost+found") children.emplace_back(name);
  });
  std::ranges::sort(children);
  for (const auto& child : children) {
    const auto below = open_below(directory, child, here);
    if (!below) continue;
    const bool dotted = child.starts_with('.');
    const bool holds_mail = is_maildir(below, cat(here, "/", child));
    if (dotted && !holds_mail) continue;  // An index, or the like.
    auto name = prefix + shown_name(child.substr(dotted ? 1 : 0), dotted ? '.' : '/');
    if (iequals(name, "INBOX")) name = "INBOX";
    auto longer = path;
    longer.push_back(child);
    while (holds_mail && !paths_.emplace(name, longer).second) name += "'";
    if (longer.size() < kMaxDepth) explore(below, longer, name + "/");
  }
}

std::vector<Folder> Tree::refresh() {
  const auto root = open_root();
  paths_.clear();
  inbox_at_top_ = is_maildir(root, root_);
  if (inbox_at_top_) paths_["INBOX"] = {};
  // Without this, naming a home folder by mistake would search all of it.
  bool has_mail = inbox_at_top_;
  for_each_name(root, Kind::directory, root_, [&](std::string_view name) {
    const auto child = cat(name, "/cur");
    struct stat status{};
    has_mail = has_mail || (fstatat(root.get(), child.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                            S_ISDIR(status.st_mode));
  });
  if (has_mail) explore(root, {}, "");
  if (paths_.empty()) {
    throw Error(
        Code::upstream,
        cat(in_quotes(root_),
            " is not a Maildir. Name the folder that holds cur, new and tmp, or the one "
            "whose subfolders (such as INBOX) do. To start an empty one, make those three."));
  }
  std::vector<Folder> folders;
  for (const auto& entry : paths_) {
    folders.insert(entry.first == "INBOX" ? folders.begin() : folders.end(), {entry.first});
  }
  drop_exchange_folders(folders, false);  // mbsync copies them too.
  settle_roles(folders);
  return folders;
}

Maildir Tree::open(const std::string& name) {
  for (const bool look_again : {false, true}) {
    if (look_again) refresh();
    const auto found = paths_.find(name);
    if (found == paths_.end()) continue;
    Maildir maildir{
        .top = open_path(found->second), .name = name, .path = path_text(root_, found->second)};
    if (!maildir.top) continue;
    maildir.cur = open_below(maildir.top, "cur", maildir.path);
    maildir.fresh = open_below(maildir.top, "new", maildir.path);
    if (maildir.cur && maildir.fresh) return maildir;
  }
  throw no_such_folder(name);
}

void Tree::create(const std::string& name) {
  refresh();
  if (paths_.contains(name)) return;
  const auto stored = stored_name(name, inbox_at_top_ ? '.' : '/').value();
  const auto path = inbox_at_top_ ? "." + stored : name;
  const auto levels = split(path, '/');
  if (levels.size() > kMaxDepth ||
      std::ranges::any_of(levels, [](auto level) { return contains(kOwnDirectories, level); })) {
    throw invalid(cat("A Maildir folder cannot be called ", in_quotes(name), ". Use at most ",
                      kMaxDepth, " levels, and none called cur, new or tmp."));
  }
  auto directory = open_root();
  for (const auto level : levels) directory = make_below(directory, std::string(level), root_);
  for (const auto* own : kOwnDirectories) make_below(directory, own, cat(root_, "/", path));
}

}  // namespace postern::connectors::local
