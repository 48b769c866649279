#include "gateway/features/runs/sandbox/tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <memory>

#include "gateway/base/crypto.hpp"

namespace postern::sandbox {
namespace {

constexpr std::size_t kBlock = std::size_t{256} << 10;

Descriptor open_without_links(int from, const std::string& path, int flags, mode_t mode,
                              std::uint64_t more) {
  const open_how how{static_cast<std::uint64_t>(flags | O_CLOEXEC), mode,
                     RESOLVE_NO_SYMLINKS | more};
  return Descriptor(static_cast<int>(::syscall(SYS_openat2, from, path.c_str(), &how, sizeof how)));
}

// Block by block, so that no file need be in memory as a whole.
void add_block(std::string& hash, std::string_view block) {
  hash = hex(crypto::sha256({hash, block}));
}

}  // namespace

Entry Entry::of(const struct stat& status) {
  const auto mode = status.st_mode;
  if (S_ISREG(mode)) return {Type::file, (mode & S_IXUSR) != 0, status.st_size};
  if (S_ISLNK(mode)) return {Type::link, false, status.st_size};
  return {mode == 0 ? Type::none : S_ISDIR(mode) ? Type::folder : Type::special};
}

bool is_plain_path(std::string_view path) {
  const auto parts = split(path, '/');
  return !path.empty() && !contains(path, '\0') && std::ranges::none_of(parts, [](auto part) {
    return part.empty() || part == "." || part == "..";
  });
}

std::string parent_of(const std::string& path) {
  const auto slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string hash_of(std::string_view bytes) {
  std::string hash;
  for (std::size_t at = 0; at < bytes.size(); at += kBlock) {
    add_block(hash, bytes.substr(at, kBlock));
  }
  return hash;
}

void write_all(const Descriptor& file, std::string_view bytes, std::string_view path) {
  while (!bytes.empty()) {
    const auto count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0) throw file_error("write", path);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

Tree Tree::at(const std::string& path) {
  auto root = open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0, 0);
  if (!root && errno == ELOOP) throw invalid(cat(path, " now leads elsewhere, through a link."));
  if (!root) throw file_error("open", path);
  return Tree(std::move(root));
}

Descriptor Tree::open(const std::string& path, int flags, mode_t mode) const {
  return open_without_links(root_.get(), path, flags, mode, RESOLVE_BENEATH);
}

Descriptor Tree::folder(const std::string& path) const {
  auto opened = open(path, O_RDONLY | O_DIRECTORY);
  if (!opened) throw file_error("open", path);
  return opened;
}

struct stat Tree::status(const std::string& path) const {
  struct stat found{};
  const auto place = open(path, O_PATH | O_NOFOLLOW);
  if (!place && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return found;
  if (!place || ::fstat(place.get(), &found) != 0) throw file_error("look at", path);
  return found;
}

Entry Tree::read(const std::string& path, const Sink& sink) const {
  auto entry = Entry::of(status(path));
  const bool is_link = entry.type == Entry::Type::link;
  if (!is_link && entry.type != Entry::Type::file) return entry;
  const auto file = open(path, is_link ? O_PATH | O_NOFOLLOW : O_RDONLY | O_NONBLOCK);
  // One more than it has, so that a small file needs no large buffer and still shows growth.
  std::string block(is_link ? PATH_MAX : std::min(kBlock, static_cast<std::size_t>(entry.size) + 1),
                    '\0');
  for (entry.size = 0;;) {
    const auto count = !file     ? -1
                       : is_link ? ::readlinkat(file.get(), "", block.data(), block.size())
                                 : ::read(file.get(), block.data(), block.size());
    if (count < 0) throw file_error("read", path);
    if (count == 0) return entry;
    const std::string_view bytes(block.data(), static_cast<std::size_t>(count));
    add_block(entry.hash, bytes);
    entry.size += count;
    if (sink) sink(bytes);
    if (is_link) return entry;
  }
}

void Tree::walk(const Visitor& visit, const std::string& from) const {
  Strings paths;
  {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(
        ::fdopendir(::fcntl(folder(from).get(), F_DUPFD_CLOEXEC, 0)), ::closedir);
    if (!listing) throw file_error("list", from);
    while (const auto* entry = ::readdir(listing.get())) {
      const std::string name = entry->d_name;
      if (name != "." && name != "..") paths.push_back(from == "." ? name : cat(from, '/', name));
    }
  }
  for (const auto& path : paths) {
    const auto found = status(path);
    if (found.st_mode != 0 && visit(path, found) && S_ISDIR(found.st_mode)) walk(visit, path);
  }
}

}  // namespace postern::sandbox
